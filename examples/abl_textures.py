"""ABL tells natural textures apart, and shows how vigilance reshapes its receptive fields.

The three photographs come with scikit-image (pip install scikit-image). Williamson (1999) reports
95% on six other textures; the settings here are the same.
"""

from skimage import data as photographs

from neurosim.models import abl
from neurosim.tasks.textures import sample_images

data = sample_images({name: getattr(photographs, name)() for name in ["brick", "grass", "gravel"]})
model = abl.ABLClassifier("paper-dense", random_state=0)
model.fit(data.train_features, data.train_labels)
accuracy = model.score(data.test_features, data.test_labels)
print(f"{accuracy:.1%} of unseen regions are named rightly, by {model.n_categories_} categories.")

abl.plot.receptive_fields(model).figure.savefig("specialist_and_generalist.png", dpi=150)
print("Wrote specialist_and_generalist.png")
