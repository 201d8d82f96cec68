import math
import sys

import numpy as np

import mrf_core as mrf
from mrf_course.experiment.listing import engine_pair, field_class, listing_pair
from mrf_course.labs.clinic.checks import examine
from mrf_course.labs.clinic.faults import FAULTS
from mrf_course.labs.listing.state import ListingState
from support.oracle import enumerate_model


def _agree(odds):
    return [[odds, 1], [1, odds]]


def _model(**tables):
    model = mrf.Model(dict.fromkeys(sorted(set("".join(tables))), 2))
    for scope, table in tables.items():
        model.add_factor(list(scope), table)
    return model


def _joint(**tables):
    return enumerate_model(_model(**tables)).joint


def lopsided_pair():
    truth = enumerate_model(engine_pair())
    return {
        "z": math.exp(truth.log_z),
        "first": truth.marginals[0][0],
        "second": truth.marginals[1][0],
        "energy": truth.energies[0, 1],
        "hot-weight": math.exp(-truth.energies[0, 1] / 10),
    }


def thousand_tenths():
    assert 0.1**1000 == 0
    return -1000 * math.log(0.1)


def listing_run():
    run = ListingState().run
    return {"gibbs": run.gibbs, "mean-field": run.mean_field}


def clinic_symptom():
    def failure(case):
        (finding,) = (finding for finding in examine(FAULTS[case].source) if not finding.passed)
        return finding.value

    return {"mean-field": failure(1), "doubled": failure(4), "divided": failure(5)}


def clinic_untransposed():
    table = np.exp(-listing_pair(field_class(FAULTS[2].source)).pairwise[1, 0])
    return np.linalg.matrix_power(table / table.sum(axis=0), 100)[0, 0]


def clinic_nudge():
    model = listing_pair(field_class(FAULTS[3].source), [[0, 1], [1, 1]])
    weights = [model.compute_probability(x, 10) for x in np.ndindex(2, 2)]
    return {"energy": model.compute_energy([0, 0]), "share": weights[0] / sum(weights)}


def doubled_critical_temperature():
    return 2 * 2 / math.log(1 + math.sqrt(2))


def largest_exponent():
    return math.log(sys.float_info.max)


def counter_lean():
    return _joint(AB=_agree(9), BC=_agree(9), A=[1, 2])[..., 1].sum()


def counter_mode():
    return _joint(AB=[[4, 1], [3, 3]])[1].sum()


def counter_icm():
    model = _model(AB=[[3, 1], [1, 9]])
    joint = enumerate_model(model).joint
    return {"stuck": joint[tuple(mrf.icm(model).labels)], "mode": joint.max()}


def counter_loop():
    model = _model(AB=_agree(9), BC=_agree(9), AC=_agree(9), A=[1, 2])
    return {
        "belief": mrf.belief_propagation(model).marginals["A"][1],
        "exact": enumerate_model(model).marginals["A"][1],
    }


def counter_overruled():
    return _joint(AB=[[1, 2], [2, 1]], BC=_agree(9), CD=_agree(9), DA=_agree(9)).sum(axis=(2, 3)).trace()


def counter_cancelled():
    pair = _joint(AB=_agree(2), BC=_agree(2), AC=[[4, 5], [5, 4]]).sum(axis=1)
    assert np.ptp(pair) < 1e-12
    return pair[0, 0]


def listing_weight_at_two():
    return listing_pair(field_class(), [[1, 9], [4, 1]]).compute_probability([0, 1], temperature=2)


def clinic_doubled_edge():
    return _joint(AB=_agree(3), BA=_agree(3)).trace()


def counter_cancelling_entry():
    path = _joint(AB=_agree(3), BC=_agree(3)).sum(axis=1)
    return path[0, 0] / path[0, 1]
