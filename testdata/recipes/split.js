// Sends half of the visitors to page B, and each to the same page every time.
let hash = 0;
for (const digit of context.ClientAddress) {
  hash = (hash * 31 + digit.charCodeAt(0)) % 1000003;
}
if (hash % 2 === 1) {
  context.Redirect('https://example.com/landing-b');
}
