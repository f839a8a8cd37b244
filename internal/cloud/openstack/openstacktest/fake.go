package openstacktest

import (
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
)

type object = map[string]any

// fake is as much of Keystone, Glance, Neutron and Nova as wattflow uses. It has
// no clock: a server moves on by one state each time that it is read.
type fake struct {
	*http.ServeMux
	password string

	mutex   sync.Mutex
	tokens  map[string]string // to their users
	flavors map[string]*fakeFlavor
	servers map[string]*fakeServer
}

type fakeFlavor struct {
	ID         string            `json:"id"`
	Name       string            `json:"name"`
	VCPUs      int               `json:"vcpus"`
	RAM        int               `json:"ram"`
	Disk       int               `json:"disk"`
	Ephemeral  int               `json:"OS-FLV-EXT-DATA:ephemeral"`
	Swap       int               `json:"swap"`
	Public     *bool             `json:"os-flavor-access:is_public"`
	Properties map[string]string `json:"extra_specs"`

	granted bool
}

// request is an authenticated call of Nova.
type request struct {
	*http.Request
	admin bool
}

func (r request) decode(body any) { _ = json.NewDecoder(r.Body).Decode(body) }

func refusal(status int, message string) (int, any) {
	return status, object{"error": object{"code": status, "message": message}}
}

func newFake(password string) *fake {
	f := &fake{
		ServeMux: http.NewServeMux(), password: password,
		tokens: map[string]string{}, flavors: map[string]*fakeFlavor{}, servers: map[string]*fakeServer{},
	}
	for id, n := range map[string]int{"small": 1, "medium": 2, "large": 4} {
		f.flavors[id] = &fakeFlavor{ID: id, Name: "dev." + id, VCPUs: n, RAM: 1024 * n, Disk: 10, Properties: map[string]string{}}
	}
	f.HandleFunc("POST /v3/auth/tokens", f.signIn)
	constant := func(body any) func(request) (int, any) {
		return func(request) (int, any) { return http.StatusOK, body }
	}
	versions := constant(object{"versions": []object{{"id": "v2.0", "status": "CURRENT"}}})
	for pattern, handler := range map[string]func(request) (int, any){
		"GET /image/{$}":                                       versions,
		"GET /network/{$}":                                     versions,
		"GET /image/v2/images":                                 constant(object{"images": []object{{"id": Image, "name": "tiny"}}}),
		"GET /network/v2.0/networks":                           constant(object{"networks": []object{}}),
		"GET /v2.1/flavors/detail":                             f.listFlavors,
		"POST /v2.1/flavors":                                   f.createFlavor,
		"POST /v2.1/flavors/{id}/{part}":                       f.changeFlavor,
		"DELETE /v2.1/flavors/{id}":                            f.changeFlavor,
		"GET /v2.1/servers":                                    f.listServers,
		"GET /v2.1/servers/detail":                             f.listServers,
		"POST /v2.1/servers":                                   f.createServer,
		"GET /v2.1/servers/{id}":                               f.onServer(f.readServer),
		"DELETE /v2.1/servers/{id}":                            f.onServer(f.deleteServer),
		"POST /v2.1/servers/{id}/action":                       f.onServer(f.act),
		"GET /v2.1/servers/{id}/os-instance-actions":           f.readActions,
		"GET /v2.1/servers/{id}/os-instance-actions/{request}": f.readActions,
	} {
		f.HandleFunc(pattern, f.authenticated(handler))
	}
	return f
}

func (f *fake) with(change func()) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	change()
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	if w.WriteHeader(status); body != nil {
		_ = json.NewEncoder(w).Encode(body)
	}
}

func (f *fake) authenticated(handler func(request) (int, any)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		f.with(func() {
			status, body := refusal(http.StatusUnauthorized, "The request you have made requires authentication.")
			if user := f.tokens[r.Header.Get("X-Auth-Token")]; user != "" {
				status, body = handler(request{r, user == "admin"})
			}
			reply(w, status, body)
		})
	}
}

func (f *fake) signIn(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Auth struct {
			Identity struct {
				Password struct {
					User struct{ Name, Password string }
				}
				Token struct{ ID string }
			}
			Scope struct{ Project struct{ Name string } }
		}
	}
	request{Request: r}.decode(&body)
	f.mutex.Lock()
	defer f.mutex.Unlock()
	identity := body.Auth.Identity
	user := f.tokens[identity.Token.ID]
	if identity.Password.User.Password == f.password {
		user = identity.Password.User.Name
	}
	if user == "" {
		reply(w, http.StatusUnauthorized, nil)
		return
	}
	token := rand.Text()
	f.tokens[token] = user
	var catalog []object
	for kind, path := range map[string]string{"compute": "/v2.1", "image": "/image", "network": "/network"} {
		catalog = append(catalog, object{"type": kind, "endpoints": []object{{"interface": "public", "url": "http://" + r.Host + path}}})
	}
	w.Header().Set("X-Subject-Token", token)
	reply(w, http.StatusCreated, object{"token": object{"catalog": catalog, "project": object{"id": body.Auth.Scope.Project.Name}}})
}

func (f *fakeFlavor) visible() bool { return f.Public == nil || *f.Public || f.granted }

func (f *fake) listFlavors(r request) (int, any) {
	listed := []*fakeFlavor{}
	for _, id := range slices.Sorted(maps.Keys(f.flavors)) {
		if f.flavors[id].visible() || r.admin && r.FormValue("is_public") == "None" {
			listed = append(listed, f.flavors[id])
		}
	}
	return http.StatusOK, object{"flavors": listed}
}

func (f *fake) createFlavor(r request) (int, any) {
	var body struct{ Flavor *fakeFlavor }
	switch r.decode(&body); {
	case !r.admin:
		return refusal(http.StatusForbidden, "Policy doesn't allow os_compute_api:os-flavor-manage:create to be performed.")
	case f.flavors[body.Flavor.ID] != nil:
		return refusal(http.StatusConflict, "Flavor already exists.")
	}
	body.Flavor.Properties = map[string]string{}
	f.flavors[body.Flavor.ID] = body.Flavor
	return http.StatusOK, object{"flavor": body.Flavor}
}

func (f *fake) changeFlavor(r request) (int, any) {
	flavor := f.flavors[r.PathValue("id")]
	switch {
	case !r.admin:
		return refusal(http.StatusForbidden, "Policy doesn't allow this to be performed.")
	case flavor == nil:
		return refusal(http.StatusNotFound, "Flavor could not be found.")
	case r.Method == http.MethodDelete:
		delete(f.flavors, flavor.ID)
		return http.StatusAccepted, nil
	case strings.HasSuffix(r.URL.Path, "extra_specs"):
		flavor.Properties = maps.Clone(flavor.Properties) // a server keeps those that it was given
		r.decode(flavor)
	case flavor.granted:
		return refusal(http.StatusConflict, "Flavor access already exists.")
	default:
		flavor.granted = true
	}
	return http.StatusOK, object{}
}
