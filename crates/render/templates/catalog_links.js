// @ts-check
"use strict";

// Each link within the site carries the list's filter along, so that the way back keeps it.
for (const type of ["click", "auxclick", "contextmenu"]) {
  addEventListener(type, ({ target }) => {
    const link = target instanceof Element ? target.closest("a") : null;
    link?.setAttribute("href", link.getAttribute("href")?.split("#")[0] + location.hash);
  });
}
