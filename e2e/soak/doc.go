// Package soak keeps the built gateway under load while its servers, its config
// and its clients misbehave. It reads /proc, and so takes Linux.
package soak
