package runtime

// The host fills this in.
type statistics struct {
	allocatedBytes, allocatedCount, freedBytes, freedCount uint64
	mappedBytes, nextCollection, collections               uint64
}

// MemStats has the fields of Go's own. Those that ReadMemStats does not name stay zero.
type MemStats struct {
	Alloc, TotalAlloc, Sys, Lookups, Mallocs, Frees                    uint64
	HeapAlloc, HeapSys, HeapIdle, HeapInuse, HeapReleased, HeapObjects uint64
	StackInuse, StackSys, MSpanInuse, MSpanSys, MCacheInuse, MCacheSys uint64
	BuckHashSys, GCSys, OtherSys, NextGC, LastGC, PauseTotalNs         uint64
	PauseNs, PauseEnd                                                  [256]uint64
	NumGC, NumForcedGC                                                 uint32
	GCCPUFraction                                                      float64
	EnableGC, DebugGC                                                  bool
	BySize                                                             [61]struct {
		Size           uint32
		Mallocs, Frees uint64
	}
}

var forcedCount uint32

func ReadMemStats(into *MemStats) {
	var read statistics
	readStatistics(&read)
	used := read.allocatedBytes - read.freedBytes
	*into = MemStats{
		Alloc: used, HeapAlloc: used, HeapInuse: used, TotalAlloc: read.allocatedBytes,
		Sys: read.mappedBytes, HeapSys: read.mappedBytes, HeapIdle: read.mappedBytes - used,
		Mallocs: read.allocatedCount, Frees: read.freedCount, HeapObjects: read.allocatedCount - read.freedCount,
		NextGC: read.nextCollection, NumGC: uint32(read.collections), NumForcedGC: forcedCount, EnableGC: true,
	}
}

// GC collects, and lets the finalizers start.
//
//go:linkname GC runtime/debug.freeOSMemory
func GC() {
	if clearPools != nil {
		clearPools()
	}
	collect()
	forcedCount, collectionsFollowed = forcedCount+1, collectionCount()
	if followCollections != nil {
		followCollections()
	}
	Gosched()
}

//go:linkname setGCPercent runtime/debug.setGCPercent
func setGCPercent(percent int32) int32 { return setGrowth(max(percent, -1)) }
