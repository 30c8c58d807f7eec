//! A forge's comments, and who may write to the repository.

use http::Method;
use reflex_schema::ForgeKind;
use serde::Deserialize;
use serde_json::json;

use super::connection::is_name;
use super::payload::{Account, Comment, Id};
use super::{Conversation, Remote};
use crate::Result;

const MAX_PAGES: usize = 20;
/// Gitea gives line comments a review at a time. These are the latest.
const MAX_GITEA_REVIEWS: usize = 20;

#[derive(Deserialize)]
struct Review {
    id: i64,
    user: Option<Account>,
    body: Option<String>,
    state: String,
    submitted_at: Option<String>,
    /// These two are Gitea's, whose `submitted_at` is when the review was begun.
    updated_at: Option<String>,
    #[serde(default)]
    comments_count: u32,
}

impl Remote<'_> {
    /// A webhook's `author_association` is no permission, so the forge is asked.
    pub async fn may_write(&self, login: &str) -> Result<bool> {
        #[derive(Deserialize)]
        struct Rights {
            permission: String,
        }

        if !is_name(login) {
            return Ok(false);
        }
        let path = self.at(&format!("collaborators/{login}/permission"));
        let rights: Option<Rights> = self.client.find(Method::GET, &path, None).await?;
        Ok(rights.is_some_and(|it| matches!(&*it.permission, "write" | "admin" | "owner")))
    }

    /// Oldest first.
    pub async fn comments(&self, conversation: &Conversation) -> Result<Vec<Comment>> {
        let Conversation { number, review_thread, .. } = conversation;
        let path = self.at(&format!("{}/{number}/comments?per_page=100", family(conversation)));
        let pages: Vec<Vec<Comment>> = self.client.pages(&path, MAX_PAGES).await?;
        let is_here = |it: &Comment| review_thread.is_none_or(|root| it.root() == root);
        Ok(pages.into_iter().flatten().filter(is_here).collect())
    }

    /// A pull request's comments on code, each dated from when others could read it.
    pub async fn line_comments(&self, number: i64) -> Result<Vec<Comment>> {
        if self.kind() == ForgeKind::Github {
            let path = self.at(&format!("pulls/{number}/comments?per_page=100"));
            let pages: Vec<Vec<Comment>> = self.client.pages(&path, MAX_PAGES).await?;
            return Ok(pages.into_iter().flatten().collect());
        }
        let mut reviews = self.submitted_reviews(number).await?;
        reviews.retain(|review| review.comments_count > 0);
        let mut all = Vec::new();
        for review in &reviews[reviews.len().saturating_sub(MAX_GITEA_REVIEWS)..] {
            let path = self.at(&format!("pulls/{number}/reviews/{}/comments", review.id));
            for mut comment in self.client.get::<Vec<Comment>>(&path).await? {
                let is_later = |at: &&String| super::time(at) > Some(comment.at());
                if let Some(submitted) = review.updated_at.as_ref().filter(is_later) {
                    comment.created_at.clone_from(submitted);
                }
                all.push(comment);
            }
        }
        Ok(all)
    }

    /// What reviewers wrote above their comments, unless they approved.
    pub async fn review_summaries(&self, number: i64) -> Result<Vec<Comment>> {
        let summary = |Review { id, user, body, state, submitted_at, updated_at, .. }| {
            let body = body.filter(|body: &String| !body.trim().is_empty() && state != "APPROVED");
            let at: String = updated_at.or(submitted_at)?;
            Some(Comment {
                id,
                body: Some(body?),
                user,
                created_at: at.clone(),
                updated_at: at,
                in_reply_to_id: None,
                path: None,
                diff_hunk: None,
                html_url: None,
            })
        };
        Ok(self.submitted_reviews(number).await?.into_iter().filter_map(summary).collect())
    }

    async fn submitted_reviews(&self, number: i64) -> Result<Vec<Review>> {
        let path = self.at(&format!("pulls/{number}/reviews"));
        let mut reviews: Vec<Review> = Vec::new();
        if self.kind() == ForgeKind::Github {
            let path = format!("{path}?per_page=100");
            let pages: Vec<Vec<Review>> = self.client.pages(&path, MAX_PAGES).await?;
            reviews.extend(pages.into_iter().flatten());
        } else {
            // This list has no links to its further pages.
            for page in 1..=MAX_PAGES {
                let more: Vec<Review> =
                    self.client.get(&format!("{path}?limit=50&page={page}")).await?;
                let is_last = more.is_empty();
                reviews.extend(more);
                if is_last {
                    break;
                }
            }
        }
        reviews.retain(|review| review.state != "PENDING");
        Ok(reviews)
    }

    /// Gives the new comment's id.
    pub async fn comment(&self, conversation: &Conversation, body: &str) -> Result<i64> {
        let number = conversation.number;
        let path = match conversation.review_thread {
            Some(root) => self.at(&format!("pulls/{number}/comments/{root}/replies")),
            None => self.at(&format!("issues/{number}/comments")),
        };
        let Id { id } =
            self.client.call(Method::POST, &path, Some(&json!({ "body": body }))).await?;
        Ok(id)
    }

    /// Says whether the comment still exists.
    pub async fn edit_comment(&self, place: &Conversation, id: i64, body: &str) -> Result<bool> {
        let path = self.at(&format!("{}/comments/{id}", family(place)));
        let body = json!({ "body": body });
        Ok(self.client.find::<Id>(Method::PATCH, &path, Some(&body)).await?.is_some())
    }
}

fn family(conversation: &Conversation) -> &'static str {
    if conversation.review_thread.is_some() { "pulls" } else { "issues" }
}
