// Package faults holds the tests behind docs/faults.md: crashes, a full disk, damaged files, bad clients and races.
//
// They are short by default and long with SHORTURL_SOAK=1. Each logs its seed, which SHORTURL_SEED sets.
package faults
