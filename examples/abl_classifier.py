"""ABL as a scikit-learn classifier: score it, ask it why, and draw what it has learned."""

from sklearn.datasets import load_wine
from sklearn.model_selection import train_test_split

from neurosim.models import abl

wine = load_wine(as_frame=True)
X_train, X_test, y_train, y_test = train_test_split(
    wine.data, wine.target_names[wine.target], random_state=0
)

model = abl.ABLClassifier(random_state=0).fit(X_train, y_train)
print(f"Accuracy on unseen wines: {model.score(X_test, y_test):.1%}")
reasons = model.explain(X_test[:2])
print(reasons[["sample", "prediction", "network", "category", "contribution", "typical alcohol"]])

shown = X_train[["alcohol", "flavanoids"]]
plane = abl.ABLClassifier(pairs=[("alcohol", "flavanoids")], random_state=0).fit(shown, y_train)
abl.plot.decision_regions(plane, shown, y_train).figure.savefig("decision_regions.png", dpi=150)
print("Wrote decision_regions.png")
