// Package crd holds Capstan's CRDs, for programs that validate objects without an API server.
package crd

import "embed"

// Files are the CRDs, under bases/.
//
//go:embed bases/*.yaml
var Files embed.FS
