// A request that fails must not leave an old result beside new inputs, or wipe what was typed.

function explain(event, text, signIn) {
  const { target, requestConfig } = event.detail;
  const notice = Object.assign(document.createElement("p"), {
    className: "notice error request-failed",
    role: "alert",
    textContent: text,
  });
  if (signIn) {
    const link = { href: document.body.dataset.signIn, target: "_blank" };
    notice.append(" ", Object.assign(document.createElement("a"), link, { textContent: "Sign in" }));
    notice.append(" in a new tab, then try again here. What you typed is still on this page.");
  }
  target.querySelector(".request-failed")?.remove();
  const isResult = requestConfig.elt.tagName === "FORM" && requestConfig.verb === "get";
  if (isResult) target.replaceChildren(notice);
  else target.append(notice);
}

document.addEventListener("htmx:beforeSwap", (event) => {
  const { responseURL, status } = event.detail.xhr;
  if (new URL(responseURL).pathname === document.body.dataset.signIn) {
    event.preventDefault();
    explain(event, "Your sign-in has ended.", true);
  } else if (status === 403 && event.detail.requestConfig.verb === "post") {
    explain(event, "Your sign-in changed after this page was opened. Save the form to go on.");
  } else if (event.detail.isError) {
    explain(event, `The server could not answer (error ${status}). Try again.`);
  }
});

document.addEventListener("htmx:sendError", (event) =>
  explain(event, "The server could not be reached. Try again."),
);
