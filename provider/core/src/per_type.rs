//! Lets a client keep something for each kind of resource without naming them all.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

#[derive(Default)]
pub struct PerType(Mutex<HashMap<Key, Arc<dyn Any + Send + Sync>>>);

type Key = (TypeId, String);

impl PerType {
    /// The `T`, such as a [`crate::Batch`], that belongs to `Owner`. It is made at first use.
    pub fn of<Owner: 'static, T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        self.named::<Owner, T>("")
    }

    /// The same where `Owner` has many, such as one for each node or parent.
    pub fn named<Owner: 'static, T: Default + Send + Sync + 'static>(&self, name: &str) -> Arc<T> {
        let mut kept = self.0.lock().expect("nothing panics under this lock");
        let key = (TypeId::of::<(Owner, T)>(), name.to_owned());
        let entry = kept.entry(key).or_insert_with(|| Arc::new(T::default()));
        entry.clone().downcast().expect("the key names the type")
    }
}
