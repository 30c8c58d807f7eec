/** Starts again at the front page, with none of the last member's drafts or loaded data. */
export function startAfresh(): void {
  sessionStorage.clear();
  location.replace("/");
}
