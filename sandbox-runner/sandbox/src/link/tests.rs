use super::*;

fn frame(kind: u8, id: u32, length: usize) -> Vec<u8> {
    [&[kind][..], &id.to_le_bytes(), &(length as u32).to_le_bytes(), &vec![0; length]].concat()
}

/// How many streams a host accepts from a guest that sends `frames` and then opens one more.
fn accepted(frames: &[Vec<u8>]) -> usize {
    let input = [frames.concat(), frame(OPEN, 9998, 0)].concat();
    let mut streams = Vec::new();
    Link::new(Side::Host, io::sink()).serve(&input[..], |stream, _| streams.push(stream));
    streams.len()
}

#[test]
fn a_peer_that_breaks_the_bounds_is_cut_off() {
    let opened = |then: Vec<u8>| accepted(&[frame(OPEN, 2, 0), then]);
    assert_eq!(opened(frame(DATA, 2, CHUNK).repeat(WINDOW)), 2);
    assert_eq!(opened(frame(DATA, 2, 1).repeat(WINDOW + 1)), 1);
    assert_eq!(opened(frame(DATA, 2, 2 * CHUNK)), 1);
    assert_eq!(opened(frame(9, 2, 0)), 1);
    assert_eq!(opened(frame(OPEN, 1, 0)), 1);
    let many: Vec<_> = (1..1000).map(|number| frame(OPEN, 2 * number, 0)).collect();
    assert_eq!(accepted(&many), MAX_STREAMS / 2);
}
