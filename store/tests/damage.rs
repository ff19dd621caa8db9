//! A store whose files are damaged, cut short, or left half made.

use std::fs;
use std::path::{Path, PathBuf};

use prost::Message;
use qfarm_proto::Schema;
use qfarm_proto::pb::{CountUnit, Counts, Informant, Lesson, Network, Standing, UnitRecord, Vote};
use qfarm_store::{Lessons, Records, Store, StoreError};
use tempfile::TempDir;

/// It takes anything.
static SCHEMA: Schema = Schema {
    check_lesson: |_| Ok(()),
    unit_key: |unit| {
        xxhash_rust::xxh3::xxh3_128(&unit.encode_to_vec()).to_be_bytes().to_vec().into()
    },
    question_key: |_| Ok(Vec::new()),
    check_unit: |_| Ok(()),
    check_answer: |_, _| Ok(()),
};

fn open(folder: &TempDir) -> Result<Store, StoreError> {
    Store::open(folder.path(), 0, &SCHEMA)
}

/// 1,310 records, which fill several of sled's segments.
fn records() -> Vec<UnitRecord> {
    let record = |depth| UnitRecord {
        unit: Some(CountUnit { method: 1, depth, positions: vec![9; 448], last_move: 0 }.into()),
        votes: vec![Vote {
            answer: Some(Counts::new(&[7; 64]).into()),
            worker: "w".into(),
            ..Vote::default()
        }],
        spot_check: false,
    };
    (1..=1310).map(record).collect()
}

/// The files of an open store, as a kill would leave them.
fn copy(from: &Path) -> TempDir {
    fn copy_into(from: &Path, to: &Path) {
        fs::create_dir_all(to).unwrap();
        for path in fs::read_dir(from).unwrap().map(|entry| entry.unwrap().path()) {
            let target = to.join(path.file_name().unwrap());
            if path.is_dir() {
                copy_into(&path, &target);
            } else {
                fs::copy(path, target).unwrap();
            }
        }
    }
    let folder = TempDir::new().unwrap();
    copy_into(from, folder.path());
    folder
}

/// A store that has just written its records, and one that has been opened again since.
fn filled(records: &[UnitRecord]) -> [TempDir; 2] {
    let folder = TempDir::new().unwrap();
    let mut store = open(&folder).unwrap();
    for group in records.chunks(40) {
        group.iter().for_each(|record| {
            store.put_answers(&(SCHEMA.unit_key)(record.unit.as_ref().unwrap()), record)
        });
        store.commit().unwrap();
    }
    let second = copy(folder.path());
    let _reopened = open(&second).unwrap();
    [copy(folder.path()), copy(second.path())]
}

fn file(store: &TempDir, name: &str) -> PathBuf {
    store.path().join("qfarm-db-1").join(name)
}

fn flip(path: &Path, percent: usize) {
    let mut bytes = fs::read(path).unwrap();
    let at = bytes.len() * percent / 100;
    bytes[at] ^= 0x10;
    fs::write(path, bytes).unwrap();
}

fn missing(folder: &TempDir, records: &[UnitRecord]) -> usize {
    let store = open(folder).unwrap();
    let is_missing = |record: &&UnitRecord| {
        let found = store.answers(&(SCHEMA.unit_key)(record.unit.as_ref().unwrap())).unwrap();
        found.inspect(|found| assert_eq!(found, *record)).is_none()
    };
    records.iter().filter(is_missing).count()
}

#[test]
fn damage_to_any_one_file_loses_nothing() {
    let records = records();
    for original in filled(&records) {
        for (name, percent) in
            [("db", 1), ("db", 20), ("db", 45), ("db", 70), ("conf", 30), ("journal", 50)]
        {
            let flipped = copy(original.path());
            flip(&file(&flipped, name), percent);
            assert_eq!(missing(&flipped, &records), 0, "a bit at {percent}% of {name}");
        }
        for name in ["db", "journal"] {
            let cut = copy(original.path());
            fs::File::options()
                .write(true)
                .open(file(&cut, name))
                .unwrap()
                .set_len(300_000)
                .unwrap();
            assert_eq!(missing(&cut, &records), 0, "{name} cut short");
        }
    }
}

#[test]
fn damage_to_both_copies_loses_one_record() {
    let records = records();
    let [store, _] = filled(&records);
    flip(&file(&store, "conf"), 30);
    flip(&file(&store, "journal"), 50);
    assert_eq!(missing(&store, &records), 1);
}

#[test]
fn what_a_kill_leaves_half_written_is_cleared_away() {
    let records = records();
    let [_, store] = filled(&records);
    fs::write(file(&store, "snap.7FFFFFFFFFFFFFFF.generating"), "half").unwrap();
    fs::create_dir(store.path().join("qfarm-db-2")).unwrap();
    let mut journal = fs::read(file(&store, "journal")).unwrap();
    journal.extend_from_within(..2000);
    fs::write(file(&store, "journal"), &journal).unwrap();

    assert_eq!(missing(&store, &records), 0);
    assert_eq!(fs::metadata(file(&store, "journal")).unwrap().len() as usize, journal.len() - 2000);
    assert!(!store.path().join("qfarm-db-2").exists());
}

#[test]
fn a_damaged_standing_voids_its_workers_answers() {
    let [store, _] = filled(&records()[..1]);
    let db = sled::open(store.path().join("qfarm-db-1")).unwrap();
    db.insert("ww", "not a standing").unwrap();
    db.flush().unwrap();
    let store = copy(store.path());
    let standings: Vec<_> = open(&store).unwrap().reader().standings().flatten().collect();
    assert_eq!(standings, [Standing { name: "w".into(), quarantines: 1, ..Standing::default() }]);
}

#[test]
fn a_damaged_lesson_goes_and_so_do_those_of_a_damaged_standing() {
    let folder = TempDir::new().unwrap();
    let mut store = open(&folder).unwrap();
    for worker in ["w", "other", "other"] {
        let informants = vec![Informant { worker: worker.into(), epoch: 2 }];
        store.put_lesson(Lesson { informants, ..Lesson::default() });
    }
    store.commit().unwrap();
    // Until it has been opened again, the journal would mend it.
    let folder = copy(folder.path());
    let _reopened = open(&folder).unwrap();
    let folder = copy(folder.path());
    let db = sled::open(folder.path().join("qfarm-db-1")).unwrap();
    db.insert("ww", "not a standing").unwrap();
    db.insert([&b"l"[..], &2_u64.to_be_bytes()].concat(), "not a lesson").unwrap();
    db.flush().unwrap();
    let folder = copy(folder.path());
    let store = open(&folder).unwrap();
    let kept = [1, 2, 3].map(|number| store.lesson(number).unwrap().is_some());
    assert_eq!((kept, store.syllabus().unwrap().era), ([false, false, true], 1));
    assert!(store.reader().audit().all(|entry| entry.unwrap().is_ok()));
    assert_eq!(store.reader().standings().next().unwrap().unwrap().quarantines, 3);
}

#[test]
fn a_network_is_written_once_and_survives_a_prune_and_a_rebuild() {
    let body = vec![7; 500_000];
    let checksum = xxhash_rust::xxh3::xxh3_64(&body).to_le_bytes();
    let network = Network { file: [&body[..], &checksum].concat() };
    let (name, folder) = (network.name().unwrap(), TempDir::new().unwrap());
    let mut store = open(&folder).unwrap();
    store.put_network(&name, &network).unwrap();
    for number in 0..200 {
        store.put_standing(&Standing { name: format!("w{}", number % 70), ..Standing::default() });
        store.commit().unwrap();
    }
    let bytes = store.reader().disk_bytes().unwrap();
    assert!(bytes < 3_000_000, "{bytes}");

    let damaged = copy(folder.path());
    flip(&file(&damaged, "conf"), 30);
    store.reader().begin_prune().unwrap().finish(&|_, _| true).unwrap();
    for store in [store, open(&damaged).unwrap()] {
        assert_eq!(store.network(&name).unwrap().as_ref(), Some(&network));
        assert_eq!(store.reader().audit().count(), 71);
    }
}

#[test]
fn what_the_owner_reads_and_writes_during_a_prune_is_kept() {
    let records = records();
    let key = |at: usize| (SCHEMA.unit_key)(records[at].unit.as_ref().unwrap());
    let [folder, _] = filled(&records[..200]);
    let store = std::cell::RefCell::new(open(&folder).unwrap());
    let pruning = store.borrow().reader().begin_prune().unwrap();
    assert!(store.borrow().reader().begin_prune().is_none());
    let calls = std::cell::Cell::new(0);
    let drop_all = |_: &[u8], _: Option<&UnitRecord>| {
        let (mut store, at) = (store.borrow_mut(), calls.replace(calls.get() + 1));
        if at % 20 == 0 && at < 200 {
            assert!(store.answers(&key(at)).unwrap().is_some());
            store.put_answers(&key(200 + at), &records[200 + at]);
            store.commit().unwrap();
        }
        false
    };
    pruning.finish(&drop_all).unwrap();
    for store in [open(&copy(folder.path())).unwrap(), store.into_inner()] {
        let kept =
            Vec::from_iter((0..400).filter(|&at| store.answers(&key(at)).unwrap().is_some()));
        assert_eq!(kept, Vec::from_iter((0..400).step_by(20)));
    }
}

#[test]
fn a_store_has_one_holder() {
    let folder = TempDir::new().unwrap();
    let _holder = open(&folder).unwrap();
    let refusal = open(&folder).err().unwrap();
    assert!(matches!(refusal, StoreError::Held { .. }));
    assert!(refusal.to_string().contains(&format!("process {}", std::process::id())));
}
