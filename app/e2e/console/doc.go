// Package console tests the web console: over HTTP as a browser without scripts uses it, and in Chromium.
package console
