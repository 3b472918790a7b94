// Command floor is a webhook that allows everything: the least that any webhook can cost. It takes
// the arguments of `hostwarden serve`, and ignores those that it has no use for.
package main

import (
	"encoding/json"
	"log"
	"net/http"
	"os"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
)

func main() {
	flags := map[string]string{}
	for _, arg := range os.Args {
		name, value, _ := strings.Cut(arg, "=")
		flags[name] = value
	}
	go func() {
		log.Fatal(http.ListenAndServe(flags["--ops-listen"], http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})))
	}()
	log.Fatal(http.ListenAndServeTLS(flags["--listen"], flags["--tls-cert-file"], flags["--tls-key-file"], http.HandlerFunc(allow)))
}

func allow(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil || review.Request == nil {
		http.Error(w, "not a review", http.StatusBadRequest)
		return
	}
	review.Request, review.Response = nil, &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(&review)
}
