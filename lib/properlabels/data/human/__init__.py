"""Labels that people gave to the test images of CIFAR-10 and Fashion-MNIST."""

from properlabels.data.human.readers import Annotations, Crowd, load_annotations, load_crowd, load_images
from properlabels.data.human.sources import SOURCES, Source

__all__ = ["SOURCES", "Annotations", "Crowd", "Source", "load_annotations", "load_crowd", "load_images"]
