//! Makes an object whose name the user chooses, once, whatever becomes of the reply.

use std::sync::atomic::{AtomicBool, Ordering};

use ironbridge_core::prelude::*;
use reqwest::Method;
use serde::de::DeserializeOwned;

use crate::client::{Client, Form, Lock};

/// The write that makes an object.
pub struct Creation<'a> {
    pub id: &'a str,
    pub lock: Lock,
    pub method: Method,
    pub path: &'a str,
    pub form: &'a Form,
    /// Whether the name was in use just before. Only this tells ours from somebody else's.
    pub was_taken: bool,
}

impl Creation<'_> {
    /// Returns the reply, or `None` if the object was made and the reply lost. An error that is
    /// uncertain leaves open whether it was made.
    ///
    /// `is_as_sent` reads the object and compares it with the request; `None` if there is none.
    pub async fn send<T, F>(
        &self,
        client: &Client,
        call: &Call,
        is_as_sent: impl Fn(Call) -> F,
    ) -> Result<Option<T>>
    where
        T: DeserializeOwned + Send,
        F: Future<Output = Result<Option<bool>>>,
    {
        let was_sent = AtomicBool::new(false);
        let attempt = || async {
            let is_resent = was_sent.swap(true, Ordering::Relaxed);
            let sent =
                client.write_once(call, &self.lock, self.method.clone(), self.path, self.form);
            let error = match sent.await {
                Ok(reply) => return Ok(Some(reply)),
                Err(error) if error.is_uncertain() || error.code().is_some() => error,
                Err(error) => return Err(error),
            };
            // An earlier request may have arrived late, and be the reason that this one is refused.
            let may_be_ours = !self.was_taken && (error.is_uncertain() || is_resent);
            match is_as_sent(call.for_recovery()).await {
                Ok(Some(true)) if may_be_ours => Ok(None),
                Ok(Some(_)) => Err(name_is_taken(error, self.id)),
                Ok(None) if error.is_uncertain() => Err(error.transient()),
                Err(_) if may_be_ours => Err(error
                    .uncertain()
                    .next_step("It may have been created all the same. If it was, import it.")
                    .importable_as(self.id)),
                _ => Err(error.certain()),
            }
        };
        call.retry(Effect::Once, attempt).await
    }
}

pub fn name_is_taken(error: Error, id: &str) -> Error {
    let advice = "One of that name exists already. Choose another name, or import it.";
    error.certain().next_step(advice).importable_as(id)
}
