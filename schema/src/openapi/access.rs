//! Members, their ways in, and the audit log.

use super::Document;
use crate::*;

pub fn describe(api: &mut Document) {
    sign_in(api);
    invitations(api);
    own(api);
    administration(api);
}

fn sign_in(api: &mut Document) {
    api.add("signIn", "POST /api/v1/sign-in", "Exchange a sign-in link's code for a cookie")
        .public()
        .takes::<SignIn>()
        .returns::<Member>(200);
    api.add("signOut", "POST /api/v1/sign-out", "End this browser's sign-in").no_content("Done");
    api.add("leaveForGithub", "POST /api/v1/sign-in/github/start", "Where to send this browser")
        .public()
        .takes::<GithubErrand>()
        .returns::<Redirect>(200);
    api.add("returnFromGithub", "POST /api/v1/sign-in/github/finish", "Sign in, join or link")
        .public()
        .takes::<GithubCallback>()
        .returns::<Member>(200);
    api.add("getGithubSignIn", "GET /api/v1/sign-in/github", "The OAuth client (admin)")
        .returns::<GithubSignInSettings>(200);
    api.add("setGithubSignIn", "PUT /api/v1/sign-in/github", "Set the OAuth client (admin)")
        .takes::<NewGithubClient>()
        .returns::<GithubClient>(200);
    api.add("endGithubSignIn", "DELETE /api/v1/sign-in/github", "Forget the OAuth client (admin)")
        .no_content("Done");
}

fn invitations(api: &mut Document) {
    api.add("listInvitations", "GET /api/v1/invitations", "List open invitations (admin)")
        .returns::<Vec<Invitation>>(200);
    api.add("invite", "POST /api/v1/invitations", "Make an invitation link (admin)")
        .takes::<NewInvitation>()
        .returns::<CreatedInvitation>(201);
    api.add("revokeInvitation", "DELETE /api/v1/invitations/{id}", "Revoke an invitation (admin)")
        .no_content("Done");
    api.add("previewInvitation", "POST /api/v1/join/preview", "What an invitation's code offers")
        .public()
        .takes::<SignIn>()
        .returns::<Invitation>(200);
    api.add("join", "POST /api/v1/join", "Accept an invitation, and get a cookie")
        .public()
        .takes::<SignIn>()
        .returns::<Member>(200);
}

fn own(api: &mut Document) {
    api.add("getMe", "GET /api/v1/me", "The caller").returns::<Member>(200);
    api.add("listTokens", "GET /api/v1/tokens", "List your API tokens").returns::<Vec<Token>>(200);
    api.add("createToken", "POST /api/v1/tokens", "Make an API token that acts as you")
        .takes::<NewToken>()
        .returns::<CreatedToken>(201);
    api.add("revokeToken", "DELETE /api/v1/tokens/{id}", "Revoke one of your API tokens")
        .no_content("Done");
    api.add("listAccounts", "GET /api/v1/accounts", "Your linked accounts; for an admin, all")
        .returns::<Vec<LinkedAccount>>(200);
    api.add("unlinkAccount", "DELETE /api/v1/accounts/{id}", "Unlink one of those accounts")
        .no_content("Done");
    api.add(
        "createSignInLink",
        "POST /api/v1/members/{id}/sign-in-link",
        "Make a sign-in link for yourself, or for anyone (admin)",
    )
    .returns::<SignInLink>(201);
}

fn administration(api: &mut Document) {
    api.add("listMembers", "GET /api/v1/members", "List members").returns::<Vec<Member>>(200);
    api.add("createMember", "POST /api/v1/members", "Add a member (admin)")
        .takes::<NewMember>()
        .returns::<CreatedMember>(201);
    api.add("setAccess", "PUT /api/v1/members/{id}", "Set a member's role and grants (admin)")
        .takes::<Access>()
        .returns::<Member>(200);
    api.add("removeMember", "DELETE /api/v1/members/{id}", "End a member's access (admin)")
        .no_content("Done");
    api.add(
        "signOutMember",
        "POST /api/v1/members/{id}/sign-out",
        "End all of a member's cookies, tokens and links (admin)",
    )
    .no_content("Done");
    api.add("listRunners", "GET /api/v1/runners", "List runners").returns::<Vec<Runner>>(200);
    api.add("createRunner", "POST /api/v1/runners", "Add a runner (admin)")
        .takes::<NewRunner>()
        .returns::<CreatedRunner>(201);
    api.add("removeRunner", "DELETE /api/v1/runners/{id}", "End a runner's access (admin)")
        .no_content("Done");
    api.add("listAudit", "GET /api/v1/audit", "Read the audit log, newest first (admin)")
        .query::<AuditQuery>()
        .returns::<AuditPage>(200);
}
