// A rule's page changes only with the engine, so its count of affected servers is fetched.
import { load, number, percent } from "./dom.js";

// If this fails, each link keeps its words, and still leads to the count.
load("api/rules.json").then(({ scoredServers, affectedServers }) => {
  for (const link of document.querySelectorAll("[data-rule]")) {
    const count = affectedServers[link.dataset.rule];
    if (!scoredServers || count === undefined) continue;
    link.textContent = `${number(count)} of ${number(scoredServers)} (${percent(count, scoredServers)})`;
    link.href = link.dataset.search;
  }
}, () => {});
