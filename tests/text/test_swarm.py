import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import KFold, ShuffleSplit, StratifiedKFold, cross_val_score
from sklearn.svm import SVC

from railfault import InputError
from railfault.text.paper.fitness import Fitness
from railfault.text.paper.swarm import SCHEDULES, PsoSvc, learning_factors

FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)


def table(seed=0, rows=283, binary=True):
    random = np.random.default_rng(seed)
    y = random.choice(8, rows, p=np.arange(10, 2, -1) / 52)
    chance = np.where(np.arange(24) // 3 == y[:, None], 0.6, 0.03)
    return (random.random(chance.shape) < chance if binary else random.normal(chance, 0.35)), y


def svc_loss(X, y, C, gamma, cv=FOLDS, scoring="accuracy"):
    scores = np.array(
        [cross_val_score(SVC(C=c, gamma=g), X, y, cv=cv, scoring=scoring).mean() for c, g in zip(C, gamma)]
    )
    return 1 - scores if scoring == "accuracy" else -scores


def small(**settings):
    return PsoSvc(**{"particles": 5, "iterations": 6, **settings})


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize("seed", range(2))
def test_error_matches_scikit_learn(seed, binary):
    X, y = table(seed, binary=binary)
    C, gamma = 10 ** np.random.default_rng(seed).uniform([-1, -2], [2, 2], (20, 2)).T
    assert Fitness(X, y)(C, gamma) == pytest.approx(svc_loss(X, y, C, gamma), abs=0.005)


def test_ties_between_equal_classes_fall_as_in_scikit_learn():
    # With equal classes and a huge γ the bias is 0, and kernel values as small as 1e-320 decide.
    X, y = np.tri(20), np.arange(20) // 10
    C, gamma = [5, 5, 5], [120, 730, 1000]
    assert Fitness(X, y)(C, gamma) == pytest.approx(svc_loss(X, y, C, gamma))


@pytest.mark.parametrize("seed", range(2))
def test_points_that_share_one_score_have_it_in_scikit_learn_too(seed):
    X, y = table(seed)
    X = X[:, ::2]  # so that many equal rows differ in class
    C, gamma = [0.25, 1.5, 2, 9, 100, 40], [300, 110, 200, 200, 745, 1000]
    assert Fitness(X, y)(C, gamma) == pytest.approx(svc_loss(X, y, C, gamma), abs=0.005)


def test_label_mse_matches_scikit_learn():
    X, y = table(binary=False)
    C, gamma = [2, 30], [0.5, 0.05]
    expected = svc_loss(X, y, C, gamma, scoring="neg_mean_squared_error")
    assert Fitness(X, y, fitness="mse")(C, gamma) == pytest.approx(expected)


@pytest.mark.parametrize("cv", [KFold(3), ShuffleSplit(4, test_size=0.4, random_state=0)])
def test_any_splitter_and_classes_missing_from_a_fold(cv):
    X, y = table(rows=120, binary=False)
    X, y = X[np.argsort(y)], np.sort(y)
    assert Fitness(X, y, cv)([5], [0.2]) == pytest.approx(svc_loss(X, y, [5], [0.2], cv))


def test_a_grid_keeps_its_shape_and_each_point_stands_alone():
    X, y = table()
    grid = Fitness(X, y)([0.1, 2, 50], [[0.02], [3]])
    assert grid.shape == (2, 3)
    assert grid[1, 2] == Fitness(X, y)(50, 3)


def test_learning_factors():
    assert learning_factors("synchronous", 15, 50) == pytest.approx((0.54, 0.54, 1))
    assert learning_factors("constriction", 15, 50) == pytest.approx((2.05, 2.05, 0.729844))
    assert learning_factors("asynchronous", 0, 50) == (2.5, 0.5, 1)
    assert learning_factors("asynchronous", 50, 50) == (0.5, 2.5, 1)


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_on_logarithms_the_swarm_comes_close_to_a_grid_search(schedule):
    X, y = table(rows=150)
    model = PsoSvc(iterations=20, schedule=schedule, log_scale=True).fit(X, y)
    grid = Fitness(X, y)(np.logspace(-1, 2, 7), np.logspace(-2, 3, 11)[:, None])
    assert model.best_fitness_ <= grid.min() + 0.01


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_the_swarm_improves_on_its_start_within_the_bounds(schedule):
    model = PsoSvc(iterations=20, schedule=schedule).fit(*table(rows=150))
    assert model.best_fitness_ < model.history_[0] / 2
    assert np.all((model.positions_ >= [0.1, 0.01]) & (model.positions_ <= [100, 1000]))


def test_the_history_is_that_of_the_positions():
    X, y = table()
    model = small(patience=None, log_scale=True).fit(X, y)
    losses = Fitness(X, y)(model.positions_[..., 0], model.positions_[..., 1])
    assert losses.shape == (6, 5)
    assert model.history_ == pytest.approx(np.minimum.accumulate(losses.min(axis=1)))
    assert model.mean_history_ == pytest.approx(losses.mean(axis=1))
    assert model.best_fitness_ == model.history_[-1] == Fitness(X, y)(model.C_, model.gamma_)


def test_patience():
    X, y = table(rows=80)
    fixed = {"c_bounds": (2, 2), "gamma_bounds": (0.5, 0.5), "iterations": 30}
    assert small(patience=3, **fixed).fit(X, y).n_iter_ == 4
    assert small(patience=None, **fixed).fit(X, y).n_iter_ == 30


def test_predicts_text_labels_with_the_best_svm_after_clone_and_pickle():
    X, y = table()
    labels = np.array(list("甲乙丙丁戊己庚辛"))[y]
    model = pickle.loads(pickle.dumps(clone(small(log_scale=True)).fit(X, labels)))
    new = table(seed=1)[0]
    assert list(model.predict(new)) == list(SVC(C=model.C_, gamma=model.gamma_).fit(X, labels).predict(new))


def test_the_seed_decides_and_the_thread_count_does_not(monkeypatch):
    X, y = table()
    monkeypatch.setenv("NUMBA_NUM_THREADS", "1")
    first = small().fit(X, y)
    assert not np.array_equal(first.positions_, small(random_state=1).fit(X, y).positions_)
    monkeypatch.setenv("NUMBA_NUM_THREADS", "3")
    second = small().fit(X, y)
    assert np.array_equal(first.positions_, second.positions_)
    assert np.array_equal(first.mean_history_, second.mean_history_)


def test_a_large_table_is_sampled_openly_and_keeps_every_class():
    X, y = table(rows=2000)
    y[0] = 8
    with pytest.warns(UserWarning, match="100 of the 2000 rows"):
        model = small(max_rows=100).fit(X, y)
    assert model.n_rows_ == model.svc_.shape_fit_[0] == 100
    assert list(model.svc_.classes_) == list(range(9))
    with pytest.raises(InputError, match="at most 3000 distinct rows"):
        Fitness(*table(rows=3001, binary=False))


def test_all_zero_rows_give_the_majority():
    model = small().fit(np.zeros((20, 3)), ["a"] * 5 + ["b"] * 15)
    assert model.best_fitness_ == pytest.approx(0.25)
    assert list(model.predict(np.zeros((1, 3)))) == ["b"]


def test_a_class_of_one_is_missed_only_in_its_own_fold():
    assert Fitness([[0], [0], [0], [5]], list("aaab"))(10, 1) == pytest.approx(1 / 2 / 3)


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[0], [1]], ["a", "a"], "two classes"),
        ([[0], [1]], ["a", "b"], "single record"),
        ([[0], [np.nan]], ["a", "b"], "finite numbers"),
        ([["x"], ["y"]], ["a", "b"], "finite numbers"),
        (np.empty((0, 3)), [], "finite numbers"),
        ([[0], [1]], ["a"], "inconsistent numbers"),
        ([[0], [1]], ["a", None], "a label for each row"),
        ([[0], [1]], [1, np.nan], "a label for each row"),
    ],
)
def test_bad_data(X, y, message):
    with pytest.raises(InputError, match=message):
        small().fit(X, y)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("particles", 0),
        ("iterations", 2.5),
        ("cv", 1),
        ("cv", "five"),
        ("patience", 0),
        ("schedule", "fast"),
        ("fitness", "f1"),
        ("inertia", -1),
        ("c_bounds", (5, 1)),
        ("gamma_bounds", (0, 1)),
        ("max_rows", 4),
    ],
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(InputError, match=name):
        small(**{name: value}).fit(*table(rows=40))
