from .lloyd import kmeans_player as kmeans_player
from .lloyd import restart_gallery as restart_gallery
