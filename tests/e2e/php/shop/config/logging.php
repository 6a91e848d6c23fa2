<?php

return ['default' => 'file', 'channels' => ['file' => ['driver' => 'single', 'path' => env('SHOP_LOG', '/dev/null')]]];
