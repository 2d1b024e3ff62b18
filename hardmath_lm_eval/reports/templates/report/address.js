"use strict";
// The state is what the address says, and every control is drawn from it, so Back cannot part the two.
//
//   view               overview, run, compare, responses or problem
//   at, order          the table in view; the sorted tables, as part-2.3-descending
//   run, task, part    a run; a set or one of its tasks; a family or a subject
//   tag, twins         one of the user's tags, as "level: 3"; none or only
//   verdict, ending    one of the marks of page_data.py; cut_off, failed or other
//   version, subset    one version of the paired problems; a row of their table
//   against, since     the run, or the version, that each problem is set against
//   change             up or down from there
//   metric             the figure at the head of the list: acc, pass@k or maj@k instead of the score
//   outcome, sort      as selection.js names them
//   q, in, page        the text to search for; problems or responses; the list's page
//   problem            its id, or ID~2 for a second problem with that id
//   sample, trace, raw 2.5 is the second column's fifth sample; the unfolded traces; the text as written
const address = {
  state: {},
  changed() {},

  parse: (hash) => Object.fromEntries(new URLSearchParams(hash.replace(/^#/, ""))),

  /** An empty value removes its name. */
  of: (state) => `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`,

  /** The address of the present state with these changes. */
  with(changes) {
    return this.of({ ...this.state, ...changes });
  },

  listIn(name) {
    return (this.state[name] ?? "").split(",").filter(Boolean);
  },

  whole: (hash) => location.href.split("#")[0] + hash,

  go(hash, { replace = false } = {}) {
    this.state = this.parse(hash);
    if (hash !== location.hash) {
      if (!replace) this.keepPlace();
      this.write(replace ? "replaceState" : "pushState", replace ? { scrollY } : null, hash);
    }
    this.changed({ isFollowed: !replace });
  },

  keepPlace() {
    this.write("replaceState", { scrollY }, location.hash);
  },

  write(method, place, hash) {
    try {
      history[method](place, "", this.whole(hash));
    } catch {
      // A sandboxed frame may have no history. The page works on without it.
    }
  },

  /** `changed` is told the place on the page where this address was left, if it has been seen before. */
  listen(changed) {
    this.changed = changed;
    history.scrollRestoration = "manual"; // The browser would scroll before the view is drawn.
    const read = () => {
      this.state = this.parse(location.hash);
      changed({ isFollowed: true, place: history.state?.scrollY });
    };
    let scrolled;
    addEventListener("scroll", () => {
      clearTimeout(scrolled);
      scrolled = setTimeout(() => this.keepPlace(), 200);
    });
    addEventListener("hashchange", read);
    document.addEventListener("click", (event) => {
      const link = event.target.closest("a[href^='#']");
      if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      this.go(link.getAttribute("href"), { replace: "replace" in link.dataset });
    });
    read();
  },
};
