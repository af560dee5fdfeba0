// Package formats proves that the data of every released format still opens whole.
package formats
