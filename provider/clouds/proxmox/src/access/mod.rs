//! Who may do what: users, groups, roles, API tokens, ACLs and pools. Proxmox keeps them in one file.

mod acl;
mod expiry;
mod grants;
mod group;
mod membership;
mod pool;
mod role;
mod text;
mod token;
mod user;

pub use acl::Acl;
pub use group::Group;
pub use membership::PoolMembership;
pub use pool::Pool;
pub use role::Role;
pub use token::Token;
pub use user::User;
