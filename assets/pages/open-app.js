// Tries the app, and goes to the web target unless the app has taken the screen.
(() => {
  const waitMs = 2000;
  /** @param {string} id */
  const urlOf = (id) => document.getElementById(id)?.getAttribute('href') ?? '';

  const fallback = setTimeout(() => location.replace(urlOf('web')), waitMs);
  document.addEventListener('visibilitychange', () => {
    if (document.hidden) clearTimeout(fallback);
  });
  addEventListener('pagehide', () => clearTimeout(fallback));
  location.href = urlOf('app');
})();
