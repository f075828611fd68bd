// Package install tests the packages in dist as a person gets them: installed in
// a scratch folder, used, and removed. `make test-packages` builds them first.
package install
