// Package roletest shows how to unit-test an Ansible role on a simulated machine. The role
// is in roles/inbox, and inbox_test.go is all that it takes. mistakes_test.go plants
// one mistake after another in the role, and shows how each is caught.
package roletest
