// Appends to the query as text: searchParams.set would re-encode the rest of it.
const url = new URL(model.Url);
if (!url.searchParams.has('utm_source')) {
  const tags = new URLSearchParams({ utm_source: 'shorturl', utm_medium: 'link' });
  url.search += (url.search ? '&' : '') + tags;
  model.Url = url.href;
}
