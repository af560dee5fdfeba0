// Package scripts tests server scripts from outside: through the API, visits and the command line.
package scripts
