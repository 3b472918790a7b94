package sources

// Plan is what a write calls for.
type Plan struct {
	// Leave says why no Secret is to be chosen, and is empty if one is.
	Leave string
	// Patch sets the record right on an object whose Secret is left alone.
	Patch Patch
	// Previous is a Secret of hostwarden's choosing that the object has, or had. Unless it is chosen again, it goes.
	Previous string
	// Prefer comes before better Secrets, if it still matches.
	Prefer string
	// InPlace says that Previous is stored with this very repository. Keeping it gives the user nothing
	// new, so that takes no permission, and it stays when in doubt.
	InPlace bool
}

// PlanFor looks at an object that is created, with a nil old, or updated by a field manager. The chart's
// match conditions send us the writes for which it does not simply leave the object alone.
func PlanFor(old, obj *Object, manager string) Plan {
	created := old == nil
	if created {
		old = &Object{}
	}
	same := old.URI == obj.URI && old.Exempt == obj.Exempt
	var plan Plan
	if obj.Secret == nil {
		plan = planWithoutSecret(old, obj, created)
	} else {
		plan = planWithSecret(old, obj, same, manager)
	}
	switch {
	case obj.keepsChoosing():
		plan.Prefer = ""
	case same && old.Chosen() != "":
		plan.Prefer = old.Chosen()
	}
	return plan
}

func planWithoutSecret(old, obj *Object, created bool) Plan {
	switch previous := old.Chosen(); {
	case obj.URI == "":
		return Plan{Leave: "no git source"}
	case previous != "" && obj.record() == "":
		return Plan{Previous: previous} // a replace has dropped both
	case created || obj.keepsChoosing():
		return Plan{Leave: obj.Exempt}
	case previous != "":
		return Plan{Leave: "its Secret is removed on purpose"}
	}
	return Plan{Leave: "an update is left alone unless hostwarden chose its Secret"}
}

func planWithSecret(old, obj *Object, same bool, manager string) Plan {
	const own = "the build makes its own choice"
	name := *obj.Secret
	kept := name != "" && old.Chosen() == name
	// An apply that drops its last annotation prunes the whole map, unless the map has another owner.
	pruned := kept && obj.record() == "" && obj.isAppliedBy(manager)
	// A record that has outlived our choice comes to fit again when the user names that Secret.
	revived := !kept && obj.record() == old.record()
	switch {
	case !obj.recordFits() && !pruned:
		return Plan{Leave: own}
	case revived || obj.appliedWithSecret():
		return Plan{Leave: own, Patch: obj.dropRecord()}
	case !kept:
		return Plan{Previous: name, Prefer: name} // a copy, of an object that may have had any URL
	case same && !obj.keepsChoosing():
		return Plan{Leave: "its repository does not change", Patch: obj.setRecord(old.record())}
	}
	return Plan{Previous: name, InPlace: same}
}
