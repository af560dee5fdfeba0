// Package transfer tests import, export, backup, restore, check and compact as a user runs them.
package transfer
