use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::Encoding::*;
use super::*;

const ABBREVIATIONS: &[Abbreviation] = &[
    (0, &[Fixed(3), Chunked(4), Literal(1)]),
    (0, &[Char6, Array, Char6]),
    (1, &[Fixed(32), Array, Fixed(7)]),
    (1, &[Chunked(32), Array, Chunked(2)]),
    (2, &[Array, Chunked(6)]),
    (4, &[Chunked(6), Blob]),
];

fn number() -> impl Strategy<Value = u64> {
    let of_any_width = (any::<u64>(), 0..64_u32).prop_map(|(bits, shift)| bits >> shift);
    prop_oneof![0..3_u64, 97..123_u64, of_any_width]
}

fn records() -> impl Strategy<Value = Vec<(u32, Vec<u64>)>> {
    let numbers = prop_oneof![0..4_usize, 0..100_usize]
        .prop_flat_map(|count| prop::collection::vec(number(), count));
    prop::collection::vec((0..4_u32, numbers), 0..20)
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

    #[test]
    fn a_window_reads_what_the_stream_does_or_says_that_it_cannot(bytes: [u8; 24], start in 0..64_usize) {
        let mut bits = Bits::new(&bytes, start);
        let mut window = Window::new(&bits);
        let read = [window.number(), window.fixed(7), window.number(), window.digit()];
        let wanted = [bits.chunked(6), bits.fixed(7), bits.chunked(6), bits.chunked(4)];
        if window.is_whole() {
            prop_assert_eq!((read, start + window.used as usize), (wanted, bits.position));
        } else {
            prop_assert!(bits.position - start > 7 + 6 + 6 + 4);
        }
    }

    #[test]
    fn plain_numbers_are_read_as_one_by_one(bytes: [u8; 24], start in 0..64_usize, count in 0..9_usize) {
        let (mut bits, mut numbers) = (Bits::new(&bytes, start), vec![0; count]);
        let mut general = bits;
        bits.fill_plain(&mut numbers);
        let wanted: Vec<_> = (0..count).map(|_| general.chunked(6)).collect();
        prop_assert_eq!((numbers, bits.position), (wanted, general.position));
    }

    #[test]
    fn records_and_blobs_come_back(records in records(), blob: Vec<u8>, inherits: bool) {
        let (mut stream, mut info) = (BlockWriter::stream(*b"test"), BlockWriter::new(0, &[]));
        let mut block = match inherits {
            true => BlockWriter::inheriting(9, ABBREVIATIONS),
            false => BlockWriter::new(9, ABBREVIATIONS),
        };
        info.define_for(if inherits { 9 } else { 10 }, ABBREVIATIONS);
        for (code, numbers) in &records {
            block.record(*code, numbers);
            block.block(BlockWriter::new(11, &[]));
        }
        block.blob(4, &[77], &blob);
        stream.block(info);
        stream.block(block);
        let bytes = stream.finish();

        let spans: Vec<_> = Block::outermost(&bytes).map(Result::unwrap).collect();
        let info = BlockInfo::read(&bytes, spans[0]).unwrap();
        let (mut block, mut record) = (info.open(&bytes, spans[1]), Record::default());
        for (code, numbers) in &records {
            prop_assert_eq!(block.next_record(&mut record).unwrap(), Some(*code));
            prop_assert_eq!(record.numbers(), numbers);
        }
        prop_assert_eq!(block.next_record(&mut record).unwrap(), Some(4));
        prop_assert_eq!((record.numbers(), block.blob(&record)), (&[77][..], &blob[..]));
        prop_assert_eq!(block.next_record(&mut record).unwrap(), None);
    }
}
