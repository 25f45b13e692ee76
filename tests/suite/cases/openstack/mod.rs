mod compute;
mod database;
mod identity;
mod networking;
mod networking_lookups;
mod storage;

use ironbridge_tests::harness::Case;

pub fn cases() -> Vec<Case> {
    [
        compute::cases(),
        database::cases(),
        identity::cases(),
        networking::cases(),
        networking_lookups::cases(),
        storage::cases(),
    ]
    .concat()
}
