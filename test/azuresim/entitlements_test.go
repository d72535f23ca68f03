package azuresim

import (
	"net/http"
	"testing"
)

func TestAnUnregisteredProviderTakesNoWrite(t *testing.T) {
	w := newWorld(t, Options{})
	w.behave(Behaviour{UnregisteredProviders: "Microsoft.Network"})
	w.refused("409 MissingSubscriptionRegistration", http.MethodPut, publicIPID, basePublicIP)
}
