INSERT OVERWRITE TABLE mart.notes
SELECT friend.email, newcomer.plan FROM fleet.riders newcomer JOIN fleet.riders friend ON newcomer.referrer = friend.rider_id;
