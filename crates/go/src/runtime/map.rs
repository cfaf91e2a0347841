//! Maps: an array of entries, chained from an array of buckets.
//!
//! An entry keeps its number for as long as it is in the map, so a loop over the numbers stays
//! right whatever its body does. Keys with addresses are hashed again at the first use after a
//! collection.

use core::ptr;

use super::strings::Text;
use super::types::{self, Hasher, Type, kind};
use super::{heap, layout};

pub const KEY_OFFSET: usize = size_of::<Entry>();

#[repr(C)]
pub struct Map {
    pub entries: *mut u8,
    /// Twice as many as there is room for entries.
    buckets: *mut Link,
    pub count: usize,
    /// How many entries have ever been in use.
    pub extent: usize,
    capacity: usize,
    /// If a key has an address: one more than the number of collections before it was hashed.
    hashed_at: usize,
    free: Link,
}

/// One more than an entry's number, or 0.
type Link = u32;

/// What comes before each key and value.
#[repr(C)]
struct Entry {
    /// Zero if the entry is free.
    hash: u32,
    next: Link,
}

pub unsafe fn make() -> *mut Map {
    heap::allocate_keeping(
        size_of::<Map>(),
        layout::inline(size_of::<Map>() as u32 / 8, 0b11),
        &mut [],
    )
    .cast()
}

impl Map {
    unsafe fn entry(&self, ty: &Type, link: Link) -> *mut Entry {
        self.entries.add((link as usize - 1) * ty.length).cast()
    }

    unsafe fn bucket(&self, hash: u32) -> *mut Link {
        self.buckets.add(hash as usize & (2 * self.capacity - 1))
    }

    /// Chains the entries into the buckets, with new hashes if those may be stale.
    unsafe fn rebuild(&mut self, ty: &Type) {
        ptr::write_bytes(self.buckets, 0, 2 * self.capacity);
        for link in 1..=self.extent as Link {
            let entry = self.entry(ty, link);
            if (*entry).hash != 0 {
                if self.hashed_at != 0 {
                    (*entry).hash = self.hash(|it| it.value(&*ty.key, entry.add(1).cast()));
                }
                (*entry).next = self.bucket((*entry).hash).replace(link);
            }
        }
    }

    #[inline(always)]
    unsafe fn hash(&mut self, feed: impl FnOnce(&mut Hasher)) -> u32 {
        let mut hasher = Hasher::default();
        feed(&mut hasher);
        if hasher.has_address {
            self.hashed_at = heap::heap().collections + 1;
        }
        hasher.state as u32 | 1 << 31
    }

    /// A key's hash, and the link that leads to its entry or else ends its chain.
    #[inline(always)]
    unsafe fn search(&mut self, ty: &Type, key: *const u8) -> (u32, *mut Link) {
        let key_type = &*ty.key;
        match key_type.kind {
            kind::INT..=kind::UINTPTR if key_type.size == 8 => {
                let word = *key.cast::<u64>();
                self.follow(ty, |it| it.word(word), |other| word == *other.cast::<u64>())
            }
            kind::STRING => {
                let bytes = (*key.cast::<Text>()).bytes();
                self.follow(
                    ty,
                    |it| it.bytes(bytes),
                    |other| bytes == (*other.cast::<Text>()).bytes(),
                )
            }
            _ => {
                if self.hashed_at != 0 && self.hashed_at <= heap::heap().collections {
                    self.hashed_at = heap::heap().collections + 1;
                    self.rebuild(ty);
                }
                self.follow(
                    ty,
                    |it| it.value(key_type, key),
                    |other| matches!(types::equal(key_type, key, other), Ok(true)),
                )
            }
        }
    }

    #[inline(always)]
    unsafe fn follow(
        &mut self,
        ty: &Type,
        feed: impl FnOnce(&mut Hasher),
        is_key: impl Fn(*const u8) -> bool,
    ) -> (u32, *mut Link) {
        let hash = self.hash(feed);
        let mut link = self.bucket(hash);
        while *link != 0 {
            let entry = self.entry(ty, *link);
            if (*entry).hash == hash && is_key(entry.add(1).cast()) {
                break;
            }
            link = &raw mut (*entry).next;
        }
        (hash, link)
    }
}

pub unsafe fn find(ty: &Type, map: *mut Map, key: *const u8) -> *mut u8 {
    let Some(map) = map.as_mut().filter(|map| map.count > 0) else {
        return ptr::null_mut();
    };
    match *map.search(ty, key).1 {
        0 => ptr::null_mut(),
        link => map.entry(ty, link).cast::<u8>().add(ty.value_offset),
    }
}

/// The key is in the caller's frame, where a collection updates it.
pub unsafe fn insert(ty: &Type, mut map: *mut Map, key: *const u8) -> *mut u8 {
    if (*map).count == (*map).capacity {
        map = grow(ty, map);
    }
    let map = &mut *map;
    let (hash, link) = map.search(ty, key);
    if *link == 0 {
        *link = match map.free {
            0 => {
                map.extent += 1;
                map.extent as Link
            }
            free => {
                map.free = (*map.entry(ty, free)).next;
                free
            }
        };
        map.count += 1;
        *map.entry(ty, *link) = Entry { hash, next: 0 };
    }
    // An equal key may still differ, as the two zeros do, and the newer one is kept.
    let entry = map.entry(ty, *link).cast::<u8>();
    match (*ty.key).size {
        8 => entry.add(KEY_OFFSET).copy_from_nonoverlapping(key, 8),
        size => entry.add(KEY_OFFSET).copy_from_nonoverlapping(key, size),
    }
    entry.add(ty.value_offset)
}

#[inline(never)]
unsafe fn grow(ty: &Type, map: *mut Map) -> *mut Map {
    let (capacity, mut kept) = ((2 * (*map).capacity).max(4), [map.cast(), ptr::null_mut()]);
    kept[1] = heap::allocate_keeping(capacity * ty.length, ty.layout as u32, &mut kept);
    let buckets =
        heap::allocate_keeping(2 * capacity * size_of::<Link>(), layout::PLAIN, &mut kept);
    let map = &mut *kept[0].cast::<Map>();
    if map.extent > 0 {
        kept[1].copy_from_nonoverlapping(map.entries, map.extent * ty.length);
    }
    (map.entries, map.buckets, map.capacity) = (kept[1], buckets.cast(), capacity);
    map.rebuild(ty);
    map
}

pub unsafe fn delete(ty: &Type, map: *mut Map, key: *const u8) {
    let Some(map) = map.as_mut().filter(|map| map.count > 0) else {
        return;
    };
    let (_, link) = map.search(ty, key);
    if *link != 0 {
        let entry = map.entry(ty, *link);
        let freed = link.replace((*entry).next);
        entry.cast::<u8>().write_bytes(0, ty.length);
        (*entry).next = core::mem::replace(&mut map.free, freed);
        map.count -= 1;
    }
}
