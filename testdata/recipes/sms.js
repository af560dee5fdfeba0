// Gives each recipient a code of their own, so that visits tell who opened it.
const [page, ...recipients] = context.Args.map((line) => line.trim()).filter(Boolean);
const expiresAt = new Date(Date.now() + 30 * 24 * 60 * 60 * 1000);

for (const recipient of recipients) {
  const url = new URL(page);
  url.searchParams.set('to', recipient);
  const link = shortenedUrls.Create({ url, expiresAt, reuse: false, tags: ['sms'] });
  console.log(`${recipient},${link.ShortUrl}`);
}
