//! Checks the access that someone is about to be given, and puts it in words.

use reflex_schema::{Access, Repository, Role};

use crate::{Error, Result, text};

/// Every request reads its caller's grants.
const MAX_GRANTS: usize = 1000;

/// The one with this id or, failing that, this name.
pub fn find<'a>(repositories: &'a [Repository], named: &str) -> Result<&'a Repository> {
    let named = named.trim();
    let by_id = repositories.iter().find(|it| it.id == named);
    let by_name = || repositories.iter().find(|it| it.name.eq_ignore_ascii_case(named));
    by_id.or_else(by_name).ok_or_else(|| {
        Error::Invalid(format!("There is no repository “{}”.", text::shorten(named, 100)))
    })
}

pub fn check_count(repositories: usize) -> Result<()> {
    let refusal = || Error::Invalid(format!("Name at most {MAX_GRANTS} repositories."));
    (repositories <= MAX_GRANTS).then_some(()).ok_or_else(refusal)
}

/// Gives it with ids for names.
pub fn check(asked: Access, repositories: &[Repository]) -> Result<Access> {
    let invalid = |message: String| Err(Error::Invalid(message));
    if asked.role == Role::Visitor {
        return invalid("Only the public demo has visitors. Choose another `role`.".into());
    }
    check_count(asked.grants.len())?;
    let mut access = Access { role: asked.role, ..Access::default() };
    for (named, role) in asked.grants {
        let Repository { id, name, .. } = find(repositories, &named)?;
        if !(Role::Viewer..=Role::Maintainer).contains(&role) {
            return invalid("A grant is `viewer`, `contributor` or `maintainer`.".into());
        }
        // Ignoring it would leave the member with more than the admin meant.
        if role < asked.role {
            return invalid(format!(
                "A grant cannot lower a role, so they would still be {} in “{name}”. \
                 Lower `role`, and grant the other repositories.",
                asked.role.id(),
            ));
        }
        access.raise(id, role);
    }
    Ok(access)
}

/// `viewer; maintainer in shop`.
pub fn describe(access: &Access, repositories: &[Repository]) -> String {
    let granted = repositories.iter().filter_map(|repository| {
        Some(format!("{} in {}", access.grants.get(&repository.id)?.id(), repository.name))
    });
    Vec::from_iter([access.role.id().to_owned()].into_iter().chain(granted)).join("; ")
}
