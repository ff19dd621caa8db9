use std::time::SystemTime;

use super::*;

const FOREVER: Patience<'static> = &|| true;

fn piece(number: u32) -> Vec<u8> {
    (0..number * 50).map(|at| (at * at % 23 + number) as u8).collect()
}

fn sample(pieces: u32) -> Blob {
    let mut draft = Draft::new(&piece(0));
    (1..pieces).for_each(|number| draft.push(&piece(number)));
    draft.finish()
}

fn read(blobs: &Blobs, name: BlobName, pieces: Vec<u32>) -> Result<Vec<Vec<u8>>, BlobError> {
    let mut found = Vec::new();
    let wants = [Want { name, pieces }];
    let mut take = |_, _, bytes: &[u8]| {
        found.push(bytes.to_vec());
        Ok::<(), BlobError>(())
    };
    blobs.read(&wants, FOREVER, &mut take).map(|_| found)
}

#[test]
fn any_pieces_come_back_from_any_place() {
    let folder = tempfile::tempdir().unwrap();
    for blobs in [Blobs::in_memory(), Blobs::in_folder(&folder.path().join("a #b%20é"))] {
        let blob = sample(400);
        let name = blob.name();
        assert_eq!((blobs.list().unwrap().len(), blobs.size_of(name)), (0, Ok(None)));
        blobs.write(blob.clone(), FOREVER).unwrap();
        for pieces in [vec![0], vec![399, 7], Vec::from_iter(0..400)] {
            let expected = pieces.iter().copied().map(piece).collect();
            assert_eq!(read(&blobs, name, pieces), Ok(expected));
        }
        assert!(read(&blobs, name, vec![400]).is_err());
        blobs.try_to_write(10).unwrap();
        let [listed] = blobs.list().unwrap()[..] else { panic!("there is one blob") };
        assert_eq!((listed.name, listed.bytes), (name, blob.size()));
        blobs.remove(vec![sample(1).name(), name]).unwrap();
        assert_eq!(blobs.is_intact(name), Ok(false));
        assert!(
            matches!(read(&blobs, name, vec![1]), Err(BlobError::Unread(lost, _)) if lost == name)
        );
    }
}

#[test]
fn many_blobs_come_in_order_and_a_lost_one_is_named() {
    let blobs = Blobs::in_memory();
    // These do not shrink, so they take more requests than are under way at once.
    let noise = |seed: u64| {
        let mut random = fastrand::Rng::with_seed(seed);
        Vec::from_iter((0..150_000).map(|_| random.u8(..)))
    };
    let write = |number: u64| {
        let mut draft = Draft::new(&[]);
        (1..=3).for_each(|piece| draft.push(&noise(10 * number + piece)));
        let blob = draft.finish();
        blobs.write(blob.clone(), FOREVER).unwrap();
        Want { name: blob.name(), pieces: vec![1, 3] }
    };
    let wants = Vec::from_iter((0..20).map(write));
    let mut taken = Vec::new();
    let mut take = |at: usize, piece: u32, bytes: &[u8]| {
        assert!(bytes == noise(10 * at as u64 + u64::from(piece)));
        taken.push((at, piece));
        Ok::<(), BlobError>(())
    };
    blobs.read(&wants, FOREVER, &mut take).unwrap();
    blobs.remove(vec![wants[7].name]).unwrap();
    let failure = blobs.read(&wants, FOREVER, &mut take);
    assert!(matches!(failure, Err(BlobError::Unread(lost, _)) if lost == wants[7].name));
    assert_eq!(taken, Vec::from_iter((0..20).flat_map(|at| [(at, 1), (at, 3)])));
}

#[test]
fn no_flipped_or_missing_byte_is_believed() {
    let folder = tempfile::tempdir().unwrap();
    let blobs = Blobs::in_folder(folder.path());
    let Blob { name, bytes } = sample(3);
    let flipped = |at: usize| [&bytes[..at], &[bytes[at] ^ 1], &bytes[at + 1..]].concat();
    for damaged in (0..bytes.len()).flat_map(|at| [flipped(at), bytes[..at].to_vec()]) {
        std::fs::write(folder.path().join(name.to_string()), damaged).unwrap();
        assert_eq!(blobs.is_intact(name), Ok(false));
        assert!(read(&blobs, name, vec![0, 1, 2]).is_err());
    }
    assert!(Blob::checked(name, [&bytes[..], &[0]].concat()).is_none());
    assert!(Blob::checked(name, bytes).is_some());
}

#[test]
fn only_its_own_files_are_listed_or_swept() {
    let folder = tempfile::tempdir().unwrap();
    let blobs = Blobs::in_folder(folder.path());
    let unfinished = format!("{}#1", sample(2).name());
    for file in ["notes#1", "ab-3", "é-1", &unfinished] {
        std::fs::write(folder.path().join(file), "x").unwrap();
    }
    assert!(blobs.list().unwrap().is_empty());
    blobs.remove_unfinished(SystemTime::UNIX_EPOCH);
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 4);
    blobs.remove_unfinished(SystemTime::now());
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 3);
    assert!(!folder.path().join(unfinished).exists());
}

#[test]
fn a_place_has_one_spelling() {
    for (given, location) in [
        ("s3://bucket/some/where/", "s3://bucket/some/where"),
        ("s3a://bucket", "s3://bucket"),
        ("file:///mnt/blobs/", "/mnt/blobs"),
        ("/mnt//blobs", "/mnt/blobs"),
    ] {
        assert_eq!(Blobs::location_of(given).unwrap(), location);
    }
    for refused in ["", "s3://", "ftp://host/blobs"] {
        assert!(Blobs::location_of(refused).is_err(), "{refused}");
    }
}
