// Package webhooks does the little admission work that CEL cannot. It never intercepts a DELETE.
package webhooks

import ctrl "sigs.k8s.io/controller-runtime"

var setups []func(ctrl.Manager) error

// register is called from the init function of each webhook's file.
func register(setup func(ctrl.Manager) error) { setups = append(setups, setup) }

// Setup adds all webhooks to the manager's webhook server.
func Setup(mgr ctrl.Manager) error {
	for _, setup := range setups {
		if err := setup(mgr); err != nil {
			return err
		}
	}
	return nil
}
