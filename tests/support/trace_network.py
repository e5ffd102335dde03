"""Builds the network that a Go Leabra trace describes, through the public API."""

import functools

import numpy as np
from trace_quirks import GoBurst, GoContext, Undriven

import neurosim as ns
from neurosim import leabra
from neurosim.leabra.emergent import LAYER_NAMES, PROJECTION_NAMES, names
from neurosim.models.pbwm import emergent, matrix, pfc, thalamus

PHASES = [phase.name for phase in leabra.QUARTERS]
SOURCES = {"DA": ("RWDaLayer", "TDDaLayer", "ClampDaLayer"), "ACh": ("CINLayer",)}


def phases(quarters):
    return tuple(PHASES[quarter] for quarter in quarters or ())


def pattern_of(path):
    """Return our pattern for a path's `pattern_params`. Its scales are replaced by the trace's."""
    p = path["pattern_params"]

    def pair(key):
        return p[f"{key}.Y"], p[f"{key}.X"]

    def gaussian(key):
        settings = {"sigma": "Sigma", "shift": "CtrMove", "wrap": "Wrap"}
        settings = {ours: p[f"{key}.{theirs}"] for ours, theirs in settings.items()}
        return ns.Gaussian(**settings) if p[f"{key}.On"] else None

    shared = {"start": pair("Start"), "wrap": p["Wrap"]}
    if path["pattern"] == "Circle":
        step = None if p["AutoScale"] else pair("Scale")
        bump = {"radius": p["Radius"], "sigma": p["Sigma"] or 1, "peak": p["MaxWt"] or 1}
        return ns.Circle(step=step, self_connections=p["SelfCon"], **bump, **shared)
    topography = ns.Topography(
        low=p["TopoRange.Min"] or 1e-30,
        high=p["TopoRange.Max"] or 1e-30,
        tile=gaussian("GaussFull"),
        pool=gaussian("GaussInPool"),
    )
    return ns.Tiles(
        size=pair("Size"), step=pair("Skip"), reciprocal=p["Recip"], topography=topography, **shared
    )


def set_known(net, name, params, known):
    """Set each parameter that the part has. A trace also lists those of absent mechanisms."""
    for theirs, ours in known.items():
        *path, key = ours.split(".")
        group = functools.reduce(lambda found, slot: getattr(found, slot, None), path, net[name])
        if theirs in params and group is not None and key in group.fields():
            net.set(f"{name}.{ours}", params[theirs])


class LateClamp(leabra.InputClamp):
    """Go clamps a layer of any type that is given a pattern, but only inputs at a trial's start."""

    start = None


leave_trace, learn_early = emergent.TraceRule.leave_trace, leabra.XCAL.learn_early


# Go works out the changes of mid-trial on test trials too, and the next learning trial makes
# them. Our rules do not, so these two stand in for the clock, and say that it is learning.
class EagerTraceRule(emergent.TraceRule):
    learning: bool = True

    @ns.kernel("phase_end", during=lambda self: self.phases)
    @ns.kernel("learn")
    def leave_trace(self, projection, sender, receiver):
        leave_trace(self, projection, sender, receiver, self)


class EagerXCAL(leabra.XCAL):
    learning: bool = True

    @ns.kernel("phase_end", during=lambda self: self.also_after, when="learns_early")
    def learn_early(self, projection, sender, receiver):
        learn_early(self, projection, sender, receiver, self)


class Unlearned(ns.Mechanism):
    """Where a formula sets the activity, Go's running averages follow an ActLrn that stays put."""

    initial: float

    act_lrn = ns.Variable("unit", "initial")


class TraceNetwork:
    def __init__(self, trace):
        self.trace = trace
        self.layers = {layer["name"]: layer for layer in trace["layers"]}
        self.has_tests = not all(trial["learn"] for trial in trace["trials"])
        self.given = {name for trial in trace["trials"] for name in trial.get("inputs") or ()}
        self.given |= {trial["reward"]["layer"] for trial in trace["trials"] if trial.get("reward")}
        cycles = trace["cycles_per_quarter"]
        self.net = ns.Network(trace["name"], [ns.Phase(name, cycles) for name in PHASES])
        # A layer may refer to a later one, so each is made on demand, then added in order.
        self.layer = functools.cache(self.make_layer)
        for name in self.layers:
            self.add_layer(name)
        for name, layer in self.layers.items():
            sources = layer["params"].get("CIN.RewLays") if layer["type"] == "CINLayer" else None
            for source in dict.fromkeys(sources or ()):
                pattern = ns.Full(self_connections=True)
                self.net.connect(
                    source,
                    name,
                    name=f"{source} alerts {name}",
                    pattern=pattern,
                    weights=None,
                    transmission=leabra.Salience(),
                    rule=None,
                )
        for name, layer in self.layers.items():
            if layer["type"] == "PulvinarLayer":
                self.add_drivers(self.net[name], layer.get("drivers") or ())
        for path in trace["paths"]:
            self.add_path(path)
        if trace.get("theta"):
            self.add_theta(**trace["theta"])

    def add_drivers(self, layer, drivers):
        for number, name in enumerate(drivers):
            layer.attach(f"driver{number}", leabra.Driver(source=self.net[name]))
        driven = sum(self.net[name].pool_size for name in drivers)
        if driven < layer.pool_size and not layer.drive.off:
            layer.attach("undriven", Undriven(first=driven, phases=layer.drive.phases))

    def add_theta(self, ec_in, ec_out, ca1, ca3, dg):
        self.net[ec_out].clamp = leabra.EchoClamp(source=self.net[ec_in], **{
            key: getattr(self.net[ec_out].clamp, key) for key in leabra.InputClamp.fields()
        })  # fmt: skip
        for each in self.net.projections:
            ends = each.sender.name, each.receiver.name
            if ends == (ec_in, ca1):
                each.scale, each.scale_by = 1, {"q2": 0, "minus": 0}
            elif ends == (ca3, ca1):
                each.scale, each.scale_by = 1, {"q1": 0, "plus": 0}
            elif ends == (dg, ca3):
                each.relative = each.relative or 1e-30
                each.relative_by = {"q1": 0, "test": 1 / each.relative}
            else:  # Go works out every scale again, once all layers have started the trial
                each.scale_by = {"q1": 1}

    def signal(self, name, size=1):
        return self.net[name] if name in self.net else self.net.add(ns.Signal(name, size))

    def source_of(self, receiver, types):
        """Of several that send to a layer, the last has the last word."""
        for layer in [self.layers[receiver], *reversed(self.layers.values())]:
            reached = [layer["name"], *(layer.get("send_to") or ())]
            if layer["type"] in types and receiver in reached:
                return layer
        return {"name": "nowhere"}

    def modulator(self, receiver, kind):
        return self.signal(f"{kind} from {self.source_of(receiver, SOURCES[kind])['name']}")

    def gate_signals(self, receiver):
        source = self.source_of(receiver, ["GPiThalLayer"])
        return {
            "gates": self.signal(f"gates from {source['name']}", int(np.prod(source["shape"]))),
            "gate_now": self.signal(f"now from {source['name']}"),
        }

    def make_layer(self, name):
        layer = self.layers[name]
        kind, shape, p = layer["type"], layer["shape"], layer["params"]
        learns = any(
            name in (path["send"], path["recv"]) and self.is_xcal(path)
            for path in self.trace["paths"]
        )
        averages = {"averages": leabra.Averages()} if learns else {}
        if neuron := self.formula_neuron(name, kind, p):
            extras = {"unlearned": Unlearned(initial=p["Act.Init.Act"])} if learns else {}
            return leabra.Layer(name, shape, neuron=neuron, extras=extras, **averages)
        slots = {
            "inhibition": leabra.FFFB() if p["Inhib.Layer.On"] else None,
            "pool_inhibition": leabra.FFFB() if p["Inhib.Pool.On"] and len(shape) == 4 else None,
            "self_inhibition": leabra.SelfInhibition() if p["Inhib.Self.On"] else None,
            "adaptation": leabra.KNa() if p["Act.KNa.On"] else None,
        } | averages
        if name in self.given and kind not in ("InputLayer", "TargetLayer"):
            slots["clamp"] = LateClamp()
        if kind == "PulvinarLayer":
            drive = leabra.Drive(phases=phases(p["Pulvinar.BurstQtr"]))
            return leabra.Pulvinar(name, shape, **slots, drive=drive)
        if kind == "CTLayer":
            timing = leabra.BurstTiming(phases=phases(p["Burst.BurstQtr"]))
            return leabra.Corticothalamic(name, shape, **slots, burst=timing)
        if kind == "SuperLayer" and "Burst.BurstQtr" in p:
            burst = GoBurst(
                phases=phases(p["Burst.BurstQtr"]),
                before=phases([quarter - 1 for quarter in p["Burst.BurstQtr"] or ()]),
            )
            return leabra.Superficial(name, shape, **slots, burst=burst)
        if kind == "MatrixLayer":
            return matrix.Matrix(name, shape, **slots, **self.matrix_slots(name, shape, p))
        if kind == "GPiThalLayer":
            gating = thalamus.Gating(
                **self.gate_signals(name),
                threshold=p["GPiGate.Thr"],
                cycle=p["GPiGate.Cycle"],
                phases=phases(p["GPiGate.GateQtr"]),
                gain=p["GPiGate.GeGain"],
                nogo=p["GPiGate.NoGo"],
            )
            return thalamus.Thalamus(name, shape, **slots, gating=gating)
        if kind == "PFCDeepLayer":
            return pfc.Deep(name, shape, **slots, maintenance=self.maintenance(layer, p))
        classes = {"InputLayer": leabra.Input, "TargetLayer": leabra.Target}
        classes |= dict.fromkeys(["SuperLayer", "GPeLayer", "ClampDaLayer"], leabra.Hidden)
        return classes[kind](name, shape, **slots)

    def formula_neuron(self, name, kind, p):
        match kind:
            case "RWPredLayer":
                low, high = p["RW.PredRange.Min"], p["RW.PredRange.Max"]
                return leabra.RewardPrediction(low=low, high=high)
            case "RWDaLayer":
                reward, prediction = self.layer(p["RW.RewLay"]), self.layer(p["RW.PredLay"])
                return leabra.PredictionError(reward=reward, prediction=prediction)
            case "TDPredLayer":
                return leabra.ValuePrediction()
            case "TDIntegLayer":
                prediction = self.layer(p["TD.PredLay"])
                return leabra.ValueTarget(prediction=prediction, discount=p["TD.Discount"])
            case "TDDaLayer":
                return leabra.TemporalDifference(target=self.layer(p["TD.IntegLay"]))
            case "CINLayer":
                threshold = p["CIN.RewThr"] if p["CIN.RewThr"] > 0 else None
                signal = self.modulator(name, "ACh")
                return leabra.Cholinergic(acetylcholine=signal, threshold=threshold)
        return None

    def matrix_slots(self, name, shape, p):
        # Go inhibits the columns from MaintN on, and its example leaves MaintN at 0.
        inhibited = [s for s in range(shape[0] * shape[1]) if s % shape[1] >= p["PBWM.MaintN"]]
        return {
            "receptors": matrix.Receptors(
                dopamine=self.modulator(name, "DA"),
                d2=p["PBWM.DaR"] == "D2R",
                burst_gain=p["Matrix.BurstGain"],
                dip_gain=p["Matrix.DipGain"],
            ),
            "cholinergic": emergent.CholinergicInhibition(
                acetylcholine=self.modulator(name, "ACh"),
                stripes=inhibited,
                strength=p["Matrix.OutAChInhib"],
            )
            if inhibited
            else None,
        }

    def maintenance(self, layer, p):
        name, (rows, columns, height, _) = layer["name"], layer["shape"]
        superficial, is_output = self.layer(layer["super"]), p["PFCGate.OutGate"]
        width = self.source_of(name, ["GPiThalLayer"])["shape"][1]
        first = width - columns if is_output else 0
        # Go gives every row the same profile, which it picks by the superficial height.
        dyns = (p["PFCMaint.UseDyn"] and p.get("PFCDyns")) or [{}]
        dyn = dyns[superficial.shape[2] % len(dyns)]
        profile = pfc.Profile(
            initial=dyn.get("Init", 1), rise=dyn.get("RiseTau", 0), fall=dyn.get("DecayTau", 0)
        )
        empties = is_output and p["PFCMaint.OutClearMaint"]
        return pfc.Maintenance(
            superficial=superficial,
            **self.gate_signals(name),
            stripes=[y * width + first + x for y in range(rows) for x in range(columns)],
            gain=p["PFCMaint.MaintGain"],
            longest=p["PFCMaint.MaxMaint"],
            phases=phases(p["PFCGate.GateQtr"]),
            listens=PHASES[:2] if is_output and p["PFCGate.OutQ1Only"] else PHASES,
            clear=0 if is_output else p["PFCMaint.Clear"],
            profiles=[profile] * (height // superficial.shape[2]),
            empties=self.layer(name[:-4] + "mntD") if empties else None,
        )

    def add_layer(self, name):
        layer, p = self.net.add(self.layer(name)), self.layers[name]["params"]
        set_known(self.net, name, p, LAYER_NAMES)
        if layer.clamp and p["Act.Clamp.Avg"]:
            layer.clamp.mix = p["Act.Clamp.AvgGain"]
        for theirs, ours in [("Fast", "fast"), ("Med", "medium"), ("Slow", "slow")]:
            if layer.adaptation and not p[f"Act.KNa.{theirs}.On"]:
                self.net.set(f"{name}.adaptation.{ours}.rise", 0)
        if self.layers[name]["type"] in SOURCES["DA"]:
            layer.attach("release", leabra.Dopamine(dopamine=self.modulator(name, "DA")))

    @staticmethod
    def is_xcal(path):
        special = path["type"] in ("MatrixPath", "RWPath", "TDPredPath")
        return path["params"]["Learn.Learn"] and not special

    def add_path(self, path):
        sender, receiver = self.net[path["send"]], self.net[path["recv"]]
        mask = np.zeros((receiver.size, sender.size), bool)
        mask[path["recv_idx"], path["send_idx"]] = True
        pattern = pattern_of(path) if path.get("pattern_params") else ns.Mask(mask)
        transmission = leabra.Inhibitory if path["type"] == "InhibPath" else leabra.Excitatory
        if path["type"] == "CTCtxtPath":
            sends = self.layers[sender.name]["type"] in ("SuperLayer", "CTLayer")
            transmission = leabra.Context if sends else GoContext
        if isinstance(receiver, thalamus.Thalamus):
            from_go = isinstance(sender, matrix.Matrix)
            transmission = thalamus.GoPathway if from_go else thalamus.NoGoPathway
        self.net.connect(
            sender,
            receiver,
            name=path["name"],
            pattern=pattern,
            transmission=transmission(),
            rule=self.rule(path, receiver) if path["params"]["Learn.Learn"] else None,
        )
        known = names(self.net[path["name"]])
        known = {key: ours for key, ours in known.items() if key in PROJECTION_NAMES}
        set_known(self.net, path["name"], path["params"], known)

    def rule(self, path, receiver):
        p, name = path["params"], receiver.name
        if path["type"] in ("RWPath", "TDPredPath"):
            rule = leabra.DeltaRule if path["type"] == "RWPath" else leabra.TDRule
            return rule(dopamine=self.modulator(name, "DA"))
        if path["type"] == "MatrixPath":
            return (EagerTraceRule if self.has_tests else emergent.TraceRule)(
                gates=self.gate_signals(name)["gates"],
                acetylcholine=self.modulator(name, "ACh"),
                not_gated=p["Trace.NotGatedLR"],
                nogo_burst=p["Trace.GateNoGoPosLR"],
                decay=p["Trace.Decay"],
                ach_decay=p["Trace.AChDecay"],
                derivative=p["Trace.Deriv"],
                phases=phases({1} & set(self.layers[name]["params"]["Matrix.LearnQtr"] or ())),
            )
        into_target = (
            isinstance(receiver, leabra.Target | leabra.Pulvinar) and not p["Learn.WtBal.Targs"]
        )
        balanced = p["Learn.WtBal.On"] and not into_target
        balance = leabra.Balance(interval=self.trace["wt_bal_interval"]) if balanced else None
        if path["type"] == "CHLPath" and p["CHL.On"]:
            return leabra.ThetaCHL(minus="q1" if p["CHL.MinusQ1"] else "minus", balance=balance)
        hebbian = p["Learn.XCal.LLrn"] if p["Learn.XCal.SetLLrn"] else None
        special = {"EcCa1Path": leabra.ThetaXCAL, "CTCtxtPath": leabra.ContextXCAL}
        if path["type"] in special:
            return special[path["type"]](hebbian=hebbian, balance=balance)
        early = receiver.incoming_defaults()["rule"].also_after
        rule = EagerXCAL if early and self.has_tests else leabra.XCAL
        return rule(also_after=early, hebbian=hebbian, balance=balance)
