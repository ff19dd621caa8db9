use qfarm_proto::UnitKey;
use qfarm_proto::pb::{Method, ToyUnit};

use crate::{UnitKind, keys};

impl UnitKind for ToyUnit {
    fn key(&self) -> UnitKey {
        keys::hashed(b'?', None, self).into()
    }

    fn algorithm(&self) -> Method {
        Method::Toy
    }

    fn is_repeatable(&self) -> bool {
        true
    }

    fn networks(&self) -> Vec<&str> {
        Vec::new()
    }
}
