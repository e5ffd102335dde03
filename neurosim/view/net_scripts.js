{% include "net_data.js" %}

{% include "net_layers.js" %}

{% include "net_timeline.js" %}

{% include "net_view.js" %}
