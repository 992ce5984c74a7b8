from .cleaning import Cleaner as Cleaner
from .dataset import Dataset as Dataset
from .dataset import Trial as Trial
from .dataset import Viewing as Viewing
from .loading import load_dataset as load_dataset
from .reader import DatasetReader as DatasetReader
from .reader import Download as Download
from .table import read_fixations as read_fixations
