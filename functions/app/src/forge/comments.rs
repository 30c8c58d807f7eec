//! A forge's comments, and who may write to the repository.

use http::Method;
use serde::Deserialize;
use serde_json::json;

use super::connection::is_name;
use super::payload::{Comment, Id};
use super::{Conversation, Remote};
use crate::Result;

const MAX_PAGES: usize = 20;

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
