<?php

return [
    'default' => 'beanstalkd',
    'connections' => [
        'beanstalkd' => [
            'driver' => 'beanstalkd',
            'host' => env('SHOP_HOST'),
            'port' => (int) env('SHOP_PORT'),
            'queue' => 'laravel',
            'retry_after' => 90,
        ] + (env('SHOP_OPTIONS') ? ['haricot' => json_decode(env('SHOP_OPTIONS'), true)] : []),
        'sync' => ['driver' => 'sync'],
    ],
    'failed' => ['driver' => 'null'],
];
