// Package browser tests what shorturl does inside a web page, in headless Chromium: the copy-link
// button, alone and in a stand-in for Pleasanter behind nginx, and the page that opens an app.
package browser
