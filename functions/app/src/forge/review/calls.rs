//! A forge's reviews. Reflex's only ever comment: none approves or blocks.

use http::{Method, StatusCode};
use reflex_schema::{ForgeKind, ReviewFinding};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Result;
use crate::forge::Remote;
use crate::forge::payload::Account;

const MAX_PAGES: usize = 20;
const THREADS: &str = "query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviewThreads(first: 100, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes { id comments(first: 1) { nodes { fullDatabaseId } } }
} } } }";

#[derive(Deserialize)]
pub struct Posted {
    id: i64,
    user: Option<Account>,
    pub body: Option<String>,
    state: String,
}

/// A finding that has an anchor, with its text.
pub struct Inline<'a> {
    pub finding: &'a ReviewFinding,
    pub body: String,
}

impl Remote<'_> {
    pub(super) fn has_written(&self, author: Option<&Account>) -> bool {
        author.is_some_and(|author| author.login == self.client.forge.login)
    }

    /// Reflex's own. Gitea makes a review piece by piece, and would add what is left of one that
    /// was cut off to the next, so that is deleted.
    pub(super) async fn own_reviews(&self, pull: i64) -> Result<Vec<Posted>> {
        let size = if self.kind() == ForgeKind::Github { "per_page=100" } else { "limit=50" };
        let path = self.at(&format!("pulls/{pull}/reviews"));
        let pages: Vec<Vec<Posted>> =
            self.client.pages(&format!("{path}?{size}"), MAX_PAGES).await?;
        let own = pages.into_iter().flatten().filter(|it| self.has_written(it.user.as_ref()));
        let (pending, posted): (Vec<_>, Vec<_>) = own.partition(|it| it.state == "PENDING");
        for Posted { id, .. } in pending.iter().filter(|_| self.kind() == ForgeKind::Gitea) {
            self.client.send(Method::DELETE, &format!("{path}/{id}"), None).await?;
        }
        Ok(posted)
    }

    /// Says whether the forge took it. It refuses all of it for one line that is not in its diff.
    pub(super) async fn post_review(
        &self,
        (pull, commit): (i64, &str),
        body: &str,
        comments: &[Inline<'_>],
    ) -> Result<bool> {
        let mut review = json!({ "event": "COMMENT", "body": body });
        let path = self.at(&format!("pulls/{pull}/reviews"));
        // Without comments it needs no commit, which a force push may have taken away.
        if comments.is_empty() {
            return self
                .client
                .call::<Value>(Method::POST, &path, Some(&review))
                .await
                .map(|_| true);
        }
        review["commit_id"] = commit.into();
        review["comments"] = comments.iter().map(|it| self.anchored(it)).collect();
        let is_taken = self.offer(&path, &review).await?;
        if !is_taken && self.kind() == ForgeKind::Gitea {
            self.own_reviews(pull).await?;
        }
        Ok(is_taken)
    }

    /// As [`Self::post_review`], for one comment on its own.
    pub(super) async fn post_inline(&self, at: (i64, &str), comment: &Inline<'_>) -> Result<bool> {
        if self.kind() == ForgeKind::Gitea {
            return self.post_review(at, "", std::slice::from_ref(comment)).await;
        }
        let mut anchored = self.anchored(comment);
        anchored["commit_id"] = at.1.into();
        self.offer(&self.at(&format!("pulls/{}/comments", at.0)), &anchored).await
    }

    pub(super) async fn edit_inline(&self, id: i64, body: &str) -> Result<()> {
        let family = if self.kind() == ForgeKind::Github { "pulls" } else { "issues" };
        let (path, body) = (self.at(&format!("{family}/comments/{id}")), json!({ "body": body }));
        self.client.find::<Value>(Method::PATCH, &path, Some(&body)).await.map(drop)
    }

    /// Resolves or reopens the threads that start with these comments. Only GitHub has a call for
    /// it, and grants that to few tokens, so a refusal is passed over: each comment gives its state.
    pub(super) async fn resolve(&self, pull: i64, comments: &[(i64, bool)]) -> Result<()> {
        if self.kind() != ForgeKind::Github || comments.is_empty() {
            return Ok(());
        }
        let (owner, name) = self.path.split_once('/').unwrap_or_default();
        let mut after = Value::Null;
        for _ in 0..MAX_PAGES {
            let variables = json!({ "owner": owner, "name": name, "number": pull, "after": after });
            let answer = self.graphql(THREADS, variables).await?;
            let threads = &answer["data"]["repository"]["pullRequest"]["reviewThreads"];
            for thread in threads["nodes"].as_array().into_iter().flatten() {
                let first = thread["comments"]["nodes"][0]["fullDatabaseId"].as_str();
                let first = first.and_then(|id| id.parse().ok());
                if let Some((_, is_closed)) = comments.iter().find(|(id, _)| Some(*id) == first) {
                    let verb =
                        if *is_closed { "resolveReviewThread" } else { "unresolveReviewThread" };
                    let query = format!(
                        "mutation($id: ID!) {{ {verb}(input: {{ threadId: $id }}) {{ clientMutationId }} }}"
                    );
                    self.graphql(&query, json!({ "id": thread["id"] })).await?;
                }
            }
            if threads["pageInfo"]["hasNextPage"] != true {
                break;
            }
            after = threads["pageInfo"]["endCursor"].clone();
        }
        Ok(())
    }

    async fn graphql(&self, query: &str, variables: Value) -> Result<Value> {
        let request = json!({ "query": query, "variables": variables });
        let response = self.client.send(Method::POST, "/graphql", Some(&request)).await?;
        match response.status() {
            StatusCode::FORBIDDEN => Ok(Value::Null),
            _ => self.client.read("/graphql", &response),
        }
    }

    fn anchored(&self, Inline { finding, body }: &Inline) -> Value {
        let mut comment = json!({ "path": finding.path, "body": body });
        match (self.kind(), finding.removed) {
            (ForgeKind::Github, removed) => {
                comment["line"] = finding.anchor.into();
                comment["side"] = if removed { "LEFT" } else { "RIGHT" }.into();
            }
            (ForgeKind::Gitea, true) => comment["old_position"] = finding.anchor.into(),
            (ForgeKind::Gitea, false) => comment["new_position"] = finding.anchor.into(),
        }
        comment
    }

    /// Gitea answers 500 to a place that it cannot find.
    async fn offer(&self, path: &str, body: &Value) -> Result<bool> {
        let response = self.client.send(Method::POST, path, Some(body)).await?;
        match (response.status(), self.kind()) {
            (StatusCode::UNPROCESSABLE_ENTITY, _)
            | (StatusCode::INTERNAL_SERVER_ERROR, ForgeKind::Gitea) => Ok(false),
            _ => self.client.read::<Value>(path, &response).map(|_| true),
        }
    }
}
