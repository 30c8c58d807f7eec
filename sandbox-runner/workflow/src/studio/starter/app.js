// A button with `data-opens="id"` opens that dialog.
document.addEventListener("click", ({ target }) => {
  const id = target.closest("[data-opens]")?.dataset.opens;
  if (id) document.getElementById(id).showModal();
});
