// Package manual holds the README and docs/ to the product: it runs their examples and follows their links.
package manual
