// Loads shorturl's copy-link button. While shorturl is down, the stock button works as before.
// Pleasanter joins this file with the other extended scripts and serves it to anyone, so it holds
// no secret, declares no global and lets no error out.
try {
  const page = window.$p;
  if (page && !page.copyShortenedUrlToClipboard) {
    page.copyShortenedUrlToClipboard = (_event, url) => page.copyDirectUrlToClipboard?.(url || location.href);
  }

  const load = () => {
    const path = document.getElementById('ApplicationPath');
    const script = document.createElement('script');
    script.src = `${path instanceof HTMLInputElement ? path.value : '/'}assets/shorturl.js`;
    script.addEventListener('error', () => console.warn(`shorturl: cannot load ${script.src}`));
    document.head.append(script);
  };
  if (document.readyState === 'loading') document.addEventListener('DOMContentLoaded', load);
  else load();
} catch (error) {
  console.warn(`shorturl: ${error}`);
}
